import type { Steps } from '../../common/steps.js';
import { CompileError } from '../errors.js';
import type { Entry } from '../formats/contents.js';
import { decodeText } from '../formats/index.js';
import { readPtx } from '../formats/ptx.js';
import type { KernelRecord } from '../kernel-table.js';
import { declarationOf } from '../names.js';
import { runNvJitLink } from '../nvjitlink.js';
import { type Compiled, runNvrtc, type Unit } from '../nvrtc.js';
import type { Parameter } from '../parameter.js';
import { guessKernels } from './guess.js';
import { decodeProbe, probeExpression, probeSource } from './probe.js';

/** A way to refer to a kernel, which may turn out to refer to nothing. */
interface Candidate {
  readonly expression: string;
  /** Set if the expression needs a decoy. */
  readonly uncertainName?: string;
}

function byName(name: string): Candidate {
  return { expression: `&::${name}`, uncertainName: name };
}

/** Compiles with probes. A failure is returned, since it may be the probes' own. */
function* tryProbing(
  unit: Unit,
  candidates: readonly Candidate[],
  nameExpressions: readonly string[],
): Steps<Compiled | CompileError> {
  const probe = probeSource(candidates.flatMap(({ uncertainName }) => uncertainName ?? []));
  const probes = candidates.map(({ expression }) => probeExpression(expression));
  try {
    const probed = { ...unit, source: unit.source + probe };
    return yield* runNvrtc(probed, [...nameExpressions, ...probes]);
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
}

/** The first report whose sizes agree with the code that was really made. */
function reportOn(
  entry: Entry,
  candidates: readonly Candidate[],
  { lowered }: Compiled,
): Parameter[] | undefined {
  const sizes = (parameters?: readonly Parameter[]): string | undefined =>
    parameters?.map(({ size }) => size).join();
  return candidates
    .map(({ expression }) => decodeProbe(lowered.get(probeExpression(expression))))
    .find((parameters) => sizes(parameters) === sizes(entry.parameters));
}

function* listKernels(unit: Unit, compiled: Compiled, arch: string): Steps<readonly Entry[]> {
  if (unit.target !== 'ltoir') return readPtx(compiled.ptx).kernels;
  const input = { type: 'ltoir', bytes: compiled.bytes, name: unit.name } as const;
  const { bytes } = yield* runNvJitLink([input], [`-arch=${arch}`, '-lto', '-ptx'], 'ptx');
  return readPtx(decodeText(bytes)).kernels;
}

function candidatesFor({ symbol }: Entry, namespaces: readonly string[]): Candidate[] {
  const { name, parameterList } = declarationOf(symbol);
  // The symbol of an extern "C" kernel does not tell its namespace.
  if (!parameterList) return [name, ...namespaces.map((each) => `${each}::${name}`)].map(byName);
  // The first fails for an overload, and the second if a parameter's type cannot be named.
  return [
    { expression: `&::${name}` },
    { expression: `static_cast<void (*)${parameterList}>(&::${name})` },
  ];
}

/** Compiles again only to probe, dropping the probes that the compiler rejects. */
function* probeAgain(unit: Unit, candidates: readonly Candidate[]): Steps<Compiled | undefined> {
  if (candidates.length === 0) return undefined;
  const result = yield* tryProbing(unit, candidates, []);
  if (!(result instanceof CompileError)) return result;
  const rest = candidates.filter((each) => !result.log.includes(probeExpression(each.expression)));
  return rest.length < candidates.length ? yield* probeAgain(unit, rest) : undefined;
}

/** Compiles CUDA C++, and has the compiler describe each kernel. */
export function* compileWithSignatures(
  unit: Unit,
  arch: string,
  nameExpressions: readonly string[],
): Steps<Compiled & { kernels: KernelRecord[] }> {
  const guesses = guessKernels(unit.source);
  const asked = nameExpressions.map((expression) => ({ expression }));
  const probed = yield* tryProbing(
    unit,
    [...guesses.kernels.map(byName), ...asked],
    nameExpressions,
  );
  // Without the probe, the diagnostics are about the user's code alone.
  const compiled = probed instanceof CompileError ? yield* runNvrtc(unit, nameExpressions) : probed;

  const kernels = (yield* listKernels(unit, compiled, arch)).map((entry) => {
    const aliases = nameExpressions.filter((each) => compiled.lowered.get(each) === entry.symbol);
    const candidates = [
      ...aliases.map((expression) => ({ expression })),
      ...candidatesFor(entry, guesses.namespaces),
    ];
    return { entry, aliases, candidates, known: reportOn(entry, candidates, compiled) };
  });
  const open = kernels.filter(({ entry, known }) => !known && entry.parameters?.length !== 0);
  const again = yield* probeAgain(
    unit,
    open.flatMap(({ candidates }) => candidates),
  );
  return {
    ...compiled,
    kernels: kernels.map(({ entry, aliases, candidates, known }) => ({
      ...entry,
      aliases,
      parameters: known ?? (again && reportOn(entry, candidates, again)) ?? entry.parameters,
    })),
  };
}
