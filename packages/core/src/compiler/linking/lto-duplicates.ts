/*
 * If LTO-IR and another input both define a function, nvJitLink links them with an empty log, and the
 * kernels in the LTO-IR call their own definition: a wrong result where C++ demands an error. LTO-IR
 * cannot be read, but nvJitLink does refuse two definitions that are both in LTO-IR. So the other
 * inputs' functions are defined once more, as LTO-IR, for a trial link.
 */
import type { Steps } from '../../common/steps.js';
import { runNvrtc } from '../backends/nvrtc.js';
import { libraryOf, unlessMissing } from '../backends/releases.js';
import { BuildError } from '../errors.js';
import { definedTwice, isLto } from './inputs.js';
import type { LinkPlan } from './plan.js';
import { runLinker } from './run.js';

function* definedInLto(plan: LinkPlan, symbols: readonly string[]): Steps<string | undefined> {
  const source = symbols.map((symbol) => `extern "C" __device__ void ${symbol}() {}`).join('\n');
  const [arch, name] = [`-arch=${plan.arch}`, 'definitions.cu'];
  const lto = plan.inputs.filter(isLto).map(({ parts }) => parts);
  try {
    const job = { source, name, headers: {}, flags: [arch, '-dlto'], target: 'ltoir' } as const;
    const { bytes } = yield* runNvrtc(job, []);
    // No kernel has this name, so the trial has nothing to optimize and is quick.
    const flags = [arch, '-lto', '-kernels-used=__cts_none'];
    yield* runLinker(plan, [...lto, { type: 'ltoir', bytes, name }], flags);
    return undefined;
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    return /'([^']+)': symbol multiply defined/.exec(error.log)?.[1];
  }
}

export function* checkLtoDuplicates(plan: LinkPlan): Steps<void> {
  const owners = new Map(
    plan.inputs
      .filter((input) => !isLto(input) && input.parts.type !== 'library')
      .flatMap(({ parts, taken }) =>
        taken.flatMap(({ functions }) => functions.map((symbol) => [symbol, parts.name] as const)),
      )
      .filter(([symbol]) => /^[A-Za-z_]\w*$/.test(symbol)),
  );
  if (owners.size === 0 || !plan.inputs.some(isLto)) return;
  if (!unlessMissing(() => libraryOf('NVRTC'))) return;
  const symbol = yield* definedInLto(plan, [...owners.keys()]);
  const owner = symbol && owners.get(symbol);
  if (owner) throw definedTwice(symbol, owner, 'the LTO-IR');
}
