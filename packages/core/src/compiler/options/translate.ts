import { isRecord, unknownOption } from '../../common/checks.js';
import { show, unsupportedOption, wrongType } from '../../common/errors.js';
import { selectedNvcc } from '../backends/nvcc-process.js';
import { isOlder, releaseOf } from '../backends/releases.js';
import type { BuildFacts } from './conditions.js';
import {
  type Backend,
  type CheckedOptions,
  type Row,
  rowOf,
  rows,
  rowsIn,
  type Use,
  useOf,
} from './table.js';
import type { OptionName } from './types.js';

interface Run extends BuildFacts {
  readonly options: CheckedOptions;
}

export function titleOf(backend: Backend): string {
  return backend === 'driver' ? "the driver's linker" : backend;
}

export function cannotTakeEffect(name: OptionName, reason: string): TypeError {
  const message = `${name} cannot take effect here: ${reason}`;
  return unsupportedOption(message);
}

function refusalOf(owner: string, backend: Backend, key: string): TypeError {
  const simplified = (name: string): string => name.toLowerCase().replaceAll(/[-_]/g, '');
  const [name, row] = rows.find(([each]) => simplified(each) === simplified(key)) ?? [];
  const what = `${owner} (${titleOf(backend)})`;
  if (!row) {
    const known = rows.filter(([, each]) => each[backend]).map(([each]) => each);
    return unknownOption(what, key, known);
  }
  const others = (['NVRTC', 'NVVM', 'nvJitLink'] as const).filter((each) => row[each]);
  const hint = row[backend] ? `Did you mean '${name}'?` : `It is for ${others.join(' and ')}`;
  const message = `${what} has no option ${show(key)}. ${hint}`;
  return unsupportedOption(message);
}

/** Checks the names and values of the options that a Program or a Linker is given. `ownKey` is skipped. */
export function readOptions(
  owner: string,
  backend: Backend,
  given: unknown,
  ownKey?: string,
): CheckedOptions {
  if (!isRecord(given)) throw wrongType(`The options of ${owner}`, 'an object', given);
  const checked: Record<string, unknown> = {};
  for (const key in given) {
    if (key === ownKey) continue;
    const [value, row] = [given[key], rowOf(key)];
    if (row && value === undefined) continue;
    if (!row?.[backend]) throw refusalOf(owner, backend, key);
    checked[key] = row.value.check(key, value);
  }
  return checked;
}

/** The backend that `options` ask for, if it can stand in for the usual one. */
export function chosenBackend(usual: Backend, { backend }: CheckedOptions): Backend {
  if (usual === 'NVRTC' && backend === 'nvcc') return backend;
  return usual === 'nvJitLink' && backend === 'driver' ? backend : usual;
}

/** An empty list, or `false` for a flag that is only there or not. */
function asksNothing(row: Row, value: unknown): boolean {
  if (value !== false) return value === undefined || (Array.isArray(value) && value.length === 0);
  const flag = (useOf(row, 'NVRTC') ?? useOf(row, 'nvJitLink'))?.flag;
  return flag !== undefined && !flag.includes('*');
}

/** The given options, each with how the backend takes it. Throws for one that it would ignore. */
export function usesIn(backend: Backend, run: Run): [OptionName, Use, unknown][] {
  const uses: [OptionName, Use, unknown][] = [];
  for (const [name, row] of rowsIn(run.options)) {
    const [value, use] = [run.options[name], useOf(row, backend)];
    if (asksNothing(row, value)) continue;
    if (!use) throw cannotTakeEffect(name, `${titleOf(backend)} has no such setting`);
    const unmet = use.only?.find(({ holds }) => !holds(run, value));
    if (unmet) throw cannotTakeEffect(name, `${titleOf(backend)} honours it only ${unmet.text}`);
    uses.push([name, use, value]);
  }
  return uses;
}

export function releaseOfBackend(backend: Backend): string {
  return backend === 'nvcc' ? selectedNvcc().version : releaseOf(backend);
}

function checkRelease(backend: Backend, name: OptionName, { since }: Use, value: unknown): void {
  const first = typeof since === 'object' ? since[String(value)] : since;
  if (first === undefined) return;
  const release = releaseOfBackend(backend);
  if (!isOlder(release, first)) return;
  const reason = `${titleOf(backend)} has it from CUDA ${first} on, and this one is ${release}`;
  throw cannotTakeEffect(name, reason);
}

/** The flags for one run of a backend. */
export function flagsFor(backend: Backend, run: Run): string[] {
  const takesWords = backend === 'NVRTC' || backend === 'nvcc';
  // NVRTC takes only true and false. nvJitLink accepts those too, and then fails or ignores them.
  const text = (value: unknown): string =>
    String(typeof value === 'boolean' && !takesWords ? Number(value) : value);
  return usesIn(backend, run).flatMap(([name, use, given]) => {
    const { flag, spell = (value): unknown => value } = use;
    const value = spell(given);
    if (flag === undefined || value === undefined || (value === false && !flag.includes('*'))) {
      return [];
    }
    checkRelease(backend, name, use, given);
    return [value].flat().map((each) => flag.replace('*', () => text(each)));
  });
}

/** Refuses the options that report on one run, where there would be none or several. */
export function refuseReports(options: CheckedOptions, reason: string): void {
  const [name] = rowsIn(options).find(([each, { reports }]) => reports && options[each]) ?? [];
  if (name) throw cannotTakeEffect(name, `it reports on one run of the compiler, and ${reason}`);
}

/** Drops the flags that write a report, so that a second run of NVRTC does not overwrite the first's. */
export function withoutReports(flags: readonly string[]): string[] {
  const starts = rows.flatMap(
    ([, row]) => (row.reports && useOf(row, 'NVRTC')?.flag?.split('*')[0]) || [],
  );
  return flags.filter((flag) => !starts.some((start) => flag.startsWith(start)));
}
