import { demangle } from '@cuda-ts/bindings/support';
import type { Steps } from '../../common/steps.js';
import { type Compiled, type NvrtcJob, runNvrtc } from '../backends/nvrtc.js';
import { CompileError } from '../errors.js';
import type { Entry } from '../formats/contents.js';
import { readPtx } from '../formats/ptx.js';
import type { KernelRecord } from '../kernel-table.js';
import { linkAlone } from '../linking/run.js';
import { declarationOf, normalizeName } from '../names.js';
import type { Parameter } from '../parameter.js';
import { warning } from '../parts.js';
import { guessKernels } from './guess.js';
import { namesPlainKernel } from './plain-guess.js';
import { plainProbe } from './plain-probe.js';
import { fullProbe, type Probe, probeSource, undefineTypeWords, voidOverload } from './probe.js';

/** A way to refer to a kernel, which may turn out to refer to something else, or to nothing. */
interface Candidate {
  readonly expression: string;
  /** Set if the expression needs a decoy. */
  readonly uncertainName?: string;
}

/** Symbols by name expression. */
type Lowered = ReadonlyMap<string, string>;

function byName(name: string): Candidate {
  return { expression: `&::${name}`, uncertainName: name };
}

/** The expression itself shows what it refers to, and its probe shows that thing's parameters. */
function expressionsOf({ expression }: Candidate, probe: Probe): string[] {
  return [expression, probe.expression(expression)];
}

/** Compiles with probes. A failure is returned, since it may be the probes' own. */
function* tryProbing(
  job: NvrtcJob,
  candidates: readonly Candidate[],
  probe = fullProbe,
): Steps<Compiled | CompileError> {
  const appended = probeSource(
    probe,
    candidates.flatMap(({ uncertainName }) => uncertainName ?? []),
    candidates.map(({ expression }) => expression),
  );
  const expressions = candidates.flatMap((candidate) => expressionsOf(candidate, probe));
  try {
    return yield* runNvrtc({ ...job, source: job.source + appended }, expressions);
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
}

/** Compiles again only to probe. Each group has the candidates for one kernel. */
function* probeAgain(job: NvrtcJob, groups: readonly Candidate[][]): Steps<Lowered> {
  if (groups.flat().length === 0) return new Map();
  const result = yield* tryProbing(job, groups.flat());
  if (!(result instanceof CompileError)) return result.lowered;

  const isRejected = (candidate: Candidate): boolean =>
    expressionsOf(candidate, fullProbe).some((each) =>
      result.log.includes(`nv_mangled_name ${each}\n`),
    );
  if (groups.flat().some(isRejected)) {
    const rest = groups.map((group) => group.filter((candidate) => !isRejected(candidate)));
    return yield* probeAgain(job, rest);
  }
  // The log blames no expression. Unless the probe cannot compile at all, halving finds the cause.
  if (groups.length === 1 || (yield* tryProbing(job, [])) instanceof CompileError) return new Map();
  const half = Math.floor(groups.length / 2);
  const first = yield* probeAgain(job, groups.slice(0, half));
  return new Map([...first, ...(yield* probeAgain(job, groups.slice(half)))]);
}

/** The report on this very symbol, if its sizes agree with the code that was made. */
function reportOn(entry: Entry, lowered: Lowered): Parameter[] | undefined {
  if (entry.parameters?.length === 0) return [];
  const sizes = (parameters?: readonly Parameter[]): string | undefined =>
    parameters?.map(({ size }) => size).join();
  return spellingsOf(entry, lowered)
    .flatMap((expression) =>
      [plainProbe, fullProbe].map((probe) => {
        const report = lowered.get(probe.expression(expression));
        return report === undefined ? undefined : probe.decode(report);
      }),
    )
    .find((parameters) => sizes(parameters) === sizes(entry.parameters));
}

/** An anonymous namespace can get another symbol in each compile, and demangles the same. */
function identityOf(symbol: string): string {
  return (symbol.includes('_GLOBAL__N_') && demangle(symbol)) || symbol;
}

const spellingsByIdentity = new WeakMap<Lowered, Map<string, string[]>>();

function spellingsOf({ symbol }: Entry, lowered: Lowered): string[] {
  let index = spellingsByIdentity.get(lowered);
  if (!index) {
    spellingsByIdentity.set(lowered, (index = new Map<string, string[]>()));
    for (const [expression, each] of lowered) {
      const spellings = index.get(identityOf(each)) ?? [];
      index.set(identityOf(each), spellings);
      spellings.push(expression);
    }
  }
  return index.get(identityOf(symbol)) ?? [];
}

function* listKernels(job: NvrtcJob, compiled: Compiled, arch: string): Steps<readonly Entry[]> {
  if (job.target !== 'ltoir') return readPtx(compiled.ptx).kernels;
  return yield* linkAlone({ type: 'ltoir', bytes: compiled.bytes, name: job.name }, arch);
}

function candidatesFor({ symbol }: Entry, namespaces: readonly string[]): Candidate[] {
  const { name, parameterList } = declarationOf(symbol);
  if (parameterList) {
    // The first fails for an overload, and the second if a parameter's type cannot be named.
    const cast = `static_cast<void (*)${parameterList}>(&::${name})`;
    return [{ expression: `&::${name}` }, { expression: cast }];
  }
  // The symbol of an extern "C" kernel tells neither its namespace nor its parameters.
  return [name, ...namespaces.map((each) => `${each}::${name}`)].flatMap((qualified) => [
    byName(qualified),
    { expression: voidOverload(qualified), uncertainName: qualified },
  ]);
}

function untypedWarning(job: NvrtcJob, { symbol }: Entry): string {
  return warning(
    `the parameter types of ${declarationOf(symbol).name} in ${job.name} could not be ` +
      'read, so launches check only their widths. Give getKernel() a signature to check the rest.',
  );
}

/** Compiles CUDA C++, and has the compiler describe each kernel. A second run has `probeFlags`. */
export function* compileWithSignatures(
  job: NvrtcJob,
  probeFlags: readonly string[],
  arch: string,
  nameExpressions: readonly string[],
): Steps<Pick<Compiled, 'bytes' | 'log' | 'pchStatus'> & { kernels: KernelRecord[] }> {
  const guesses = guessKernels([job.source, ...Object.values(job.headers)].join('\n'));
  // A kernel that is asked for exists, and a decoy would make its name ambiguous.
  const askedNames = new Set(nameExpressions.map(normalizeName));
  const candidates = [
    ...guesses.kernels.filter((name) => !askedNames.has(name)).map(byName),
    ...nameExpressions.map((expression) => ({ expression })),
  ];
  const isPlain = candidates.every(({ expression }) => namesPlainKernel(expression, guesses.plain));
  const probed = yield* tryProbing(job, candidates, isPlain ? plainProbe : fullProbe);
  // Without the probe, the diagnostics are about the user's code alone.
  const compiled = probed instanceof CompileError ? yield* runNvrtc(job, nameExpressions) : probed;

  const entries = yield* listKernels(job, compiled, arch);
  const groups = entries
    .filter((entry) => !reportOn(entry, compiled.lowered))
    .map((entry) => candidatesFor(entry, guesses.namespaces));
  const withoutMacros = { ...job, source: job.source + undefineTypeWords, flags: probeFlags };
  const lowered = new Map([...compiled.lowered, ...(yield* probeAgain(withoutMacros, groups))]);

  let { log } = compiled;
  const kernels = entries.map((entry) => {
    const parameters = reportOn(entry, lowered);
    if (!parameters) log += untypedWarning(job, entry);
    const aliases = spellingsOf(entry, lowered).filter((each) => !each.startsWith('static_cast'));
    return { ...entry, aliases, parameters: parameters ?? entry.parameters };
  });
  return { bytes: compiled.bytes, log, kernels, pchStatus: compiled.pchStatus };
}
