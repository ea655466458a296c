import { demangle } from '@cuda-ts/bindings/support';
import type { Steps } from '../../common/steps.js';
import { type Compiled, type NvrtcJob, runNvrtc } from '../backends/nvrtc.js';
import { CompileError } from '../errors.js';
import type { Entry } from '../formats/contents.js';
import { readPtx } from '../formats/ptx.js';
import type { KernelRecord } from '../kernel-table.js';
import { linkAlone } from '../linking/run.js';
import { declarationOf, normalizeName } from '../names.js';
import { withoutReports } from '../options/translate.js';
import type { Parameter } from '../parameter.js';
import { warning } from '../parts.js';
import { guessKernels } from './guess.js';
import { plainProbe, seemsPlain } from './plain-probe.js';
import { fullProbe, type Probe, probeSource, undefineTypeWords, voidOverload } from './probe.js';

/** A name expression that may refer to a kernel, to something else, or to nothing. */
interface Candidate {
  readonly expression: string;
  /** The name in it, if the source may not declare that name. */
  readonly guessedName?: string;
}

/** Symbols by name expression. */
type Lowered = ReadonlyMap<string, string>;

function byName(name: string): Candidate {
  return { expression: `&::${name}`, guessedName: name };
}

/** The first lowers to the kernel's symbol, and the second to a description of its parameters. */
function expressionsOf({ expression }: Candidate, probe: Probe): string[] {
  return [expression, probe.expression(expression)];
}

/** Compiles with the probe. An error is returned, not thrown, since the probe may be its cause. */
function* tryProbing(
  job: NvrtcJob,
  candidates: readonly Candidate[],
  probe = fullProbe,
): Steps<Compiled | CompileError> {
  const appended = probeSource(
    probe,
    candidates.map(({ expression }) => expression),
    candidates.flatMap(({ guessedName }) => guessedName ?? []),
  );
  try {
    return yield* runNvrtc(
      { ...job, source: job.source + appended },
      candidates.flatMap((candidate) => expressionsOf(candidate, probe)),
    );
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
}

/** Compiles again only to probe, and drops the candidates that fail. Each group is for one kernel. */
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
  // The log names no expression. Unless the probe cannot compile at all, bisection finds the cause.
  if (groups.length === 1 || (yield* tryProbing(job, [])) instanceof CompileError) return new Map();
  const half = Math.floor(groups.length / 2);
  const first = yield* probeAgain(job, groups.slice(0, half));
  return new Map([...first, ...(yield* probeAgain(job, groups.slice(half)))]);
}

/** An anonymous namespace can get another symbol in each compile, but demangles the same. */
function identityOf(symbol: string): string {
  return (symbol.includes('_GLOBAL__N_') && demangle(symbol)) || symbol;
}

/** Gives each kernel its names and its probed parameters, unless their sizes differ from the PTX's. */
function describe(entries: readonly Entry[], lowered: Lowered): KernelRecord[] {
  const expressions = new Map(entries.map(({ symbol }) => [identityOf(symbol), [] as string[]]));
  for (const [expression, symbol] of lowered) expressions.get(identityOf(symbol))?.push(expression);
  const sizes = (parameters?: readonly Parameter[]): string | undefined =>
    parameters?.map(({ size }) => size).join();

  return entries.map((entry) => {
    const own = expressions.get(identityOf(entry.symbol)) ?? [];
    const probed = [plainProbe, fullProbe].flatMap((probe) =>
      own
        .flatMap((each) => lowered.get(probe.expression(each)) ?? [])
        .map((symbol) => probe.decode(symbol)),
    );
    // A kernel with no parameters needs no probe, which the empty list stands for.
    const parameters = [[], ...probed].find((each) => sizes(each) === sizes(entry.parameters));
    return { ...entry, aliases: own.filter((each) => !each.startsWith('static_cast')), parameters };
  });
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
    { expression: voidOverload(qualified), guessedName: qualified },
  ]);
}

function untypedWarning(job: NvrtcJob, { symbol }: Entry): string {
  return warning(
    `the parameter types of ${declarationOf(symbol).name} in ${job.name} could not be ` +
      'read, so launches check only their widths. Give getKernel() a signature to check the rest.',
  );
}

/**
 * Compiles CUDA C++, and has the compiler describe each kernel. Kernels that are guessed from the
 * text are probed in the same run. Any that the guess missed cost a second one.
 */
export function* compileWithSignatures(
  job: NvrtcJob,
  arch: string,
  nameExpressions: readonly string[],
): Steps<Pick<Compiled, 'bytes' | 'log' | 'pchStatus'> & { kernels: KernelRecord[] }> {
  const guesses = guessKernels([job.source, ...Object.values(job.headers)].join('\n'));
  // A kernel that is asked for exists, and a fallback declaration would make its name ambiguous.
  const askedNames = new Set(nameExpressions.map(normalizeName));
  const candidates = [
    ...guesses.kernels.filter((name) => !askedNames.has(name)).map(byName),
    ...nameExpressions.map((expression) => ({ expression })),
  ];
  const isPlain = candidates.every(({ expression }) => seemsPlain(expression, guesses));
  const probed = yield* tryProbing(job, candidates, isPlain ? plainProbe : fullProbe);
  // Without the probe, the diagnostics are about the user's code alone.
  const compiled = probed instanceof CompileError ? yield* runNvrtc(job, nameExpressions) : probed;

  const entries = yield* listKernels(job, compiled, arch);
  const missed = describe(entries, compiled.lowered).filter(({ parameters }) => !parameters);
  const more = yield* probeAgain(
    { ...job, source: job.source + undefineTypeWords, flags: withoutReports(job.flags) },
    missed.map((entry) => candidatesFor(entry, guesses.namespaces)),
  );

  let { log } = compiled;
  const kernels = describe(entries, new Map([...compiled.lowered, ...more])).map((kernel, i) => {
    if (kernel.parameters) return kernel;
    log += untypedWarning(job, kernel);
    return { ...kernel, parameters: entries[i]?.parameters };
  });
  return { bytes: compiled.bytes, log, kernels, pchStatus: compiled.pchStatus };
}
