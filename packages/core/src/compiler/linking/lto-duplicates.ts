/*
 * nvJitLink says nothing of a function that both LTO-IR and another input define, and LTO-IR cannot
 * be read. So the LTO-IR is linked with mere references to the others' functions: one that is not
 * reported as undefined has a second definition.
 */
import type { Steps } from '../../common/steps.js';
import { LinkError } from '../errors.js';
import { encodePtx } from '../formats/ptx.js';
import { definedTwice, isLto } from './inputs.js';
import type { LinkPlan } from './plan.js';
import { runLinker } from './run.js';

function referencesTo(symbols: readonly string[]): Uint8Array {
  const declarations = symbols.map((symbol) => `.extern .func ${symbol};`).join('\n');
  return encodePtx(`.version 7.0\n.target sm_50\n.address_size 64\n${declarations}
    .visible .global .u64 __cts_table[] = {${symbols.join()}};
    .visible .entry __cts_use() {
      .reg .u64 a;
      ld.volatile.global.u64 a, [__cts_table];
      st.global.u64 [a], a;
      ret;
    }`);
}

function* undefinedAmong(plan: LinkPlan, symbols: readonly string[]): Steps<readonly string[]> {
  const lto = plan.inputs.filter(isLto).map(({ parts }) => parts);
  const probe = { type: 'ptx', bytes: referencesTo(symbols), name: 'references' } as const;
  try {
    yield* runLinker(plan, [...lto, probe], [`-arch=${plan.arch}`, '-lto', '-O0']);
    return [];
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    const names = error.log.matchAll(/Undefined reference to '([^']+)'/g);
    const found = Array.from(names, ([, symbol = '']) => symbol);
    // Any other failure tells nothing.
    return found.length > 0 ? found : symbols;
  }
}

export function* checkLtoDuplicates(plan: LinkPlan): Steps<void> {
  const owners = new Map(
    plan.inputs
      .filter((input) => !isLto(input) && input.parts.type !== 'library')
      .flatMap(({ parts, taken }) =>
        taken.flatMap(({ functions }) => functions.map((symbol) => [symbol, parts.name] as const)),
      )
      .filter(([symbol]) => /^[A-Za-z_$][\w$]*$/.test(symbol)),
  );
  if (owners.size === 0 || !plan.inputs.some(isLto)) return;
  const missing = new Set(yield* undefinedAmong(plan, [...owners.keys()]));
  for (const [symbol, name] of owners) {
    if (!missing.has(symbol)) throw definedTwice(symbol, name, 'the LTO-IR');
  }
}
