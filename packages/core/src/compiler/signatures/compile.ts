import {
  yieldToEventLoop,
  perform,
  runAsync,
  type Steps,
  together,
  untilAborted,
} from '../../common/steps.js';
import type { CppCompiler } from '../backends/cpp-compiler.js';
import type { CppJob } from '../backends/job.js';
import type { Compiled } from '../backends/nvrtc.js';
import { CompileError } from '../errors.js';
import type { Entry, Variant } from '../formats/contents.js';
import { readPtx } from '../formats/ptx.js';
import { hasSmallHeaders, seemsMinimal } from '../headers/minimal.js';
import type { Scan } from '../headers/scan.js';
import { isListed, type KernelRecord } from '../kernel-table.js';
import { linkAlone } from '../linking/run.js';
import { declarationOf, normalizeName } from '../names.js';
import { checksType, isChecks, type Parameter } from '../parameter.js';
import { type CodeParts, warning } from '../parts.js';
import { mergeTypes, type TypeTable } from '../type-table.js';
import type { DebugCompile } from './debug-compile.js';
import { type Declarations, readDeclarations } from './declarations.js';
import { type Guesses, guessKernels } from './guess.js';
import { byName, candidatesFor, describe, withDebugInfo, withNamesFromText } from './kernels.js';
import { plainProbe, seemsPlain } from './plain-probe.js';
import { type Candidate, fullProbe, type Probe, undefineTypeWords } from './probe.js';
import { compileAgain, tryProbing } from './second-compile.js';
import { describeType } from './type-probe.js';
import {
  debugVariables,
  isUsersVariable,
  plainVariables,
  variableCandidates,
} from './variables.js';

interface Wanted {
  readonly arch: string;
  readonly nameExpressions: readonly string[];
  readonly describesStructs: boolean;
  readonly triesMinimal: boolean;
}

interface Request extends Wanted {
  readonly compiler: CppCompiler;
  readonly job: CppJob;
  /** `job`, with `--minimal` if that seems to do. */
  readonly quickJob: CppJob;
  readonly declarations: Declarations;
  readonly guesses: Guesses;
  /** The name expressions of the kernels that were guessed, and those that were asked for. */
  readonly expressions: readonly string[];
}

/** What the second compile has to ask about. */
interface Questions {
  /** The name expressions that turned out to be kernels and variables of the code. */
  readonly confirmed: readonly string[];
  readonly unlowered: readonly string[];
  /** The kernels whose parameters are not known. */
  readonly missed: readonly Entry[];
}

interface Description {
  readonly kernels: readonly KernelRecord[];
  readonly types: TypeTable;
}

/** The real compile, and what it told. */
interface FirstCompile extends Description {
  /** The job that compiled. A second compile repeats it, since a source may compile only with `--minimal`. */
  readonly job: CppJob;
  readonly compiled: Compiled;
  readonly contents: Variant;
}

/** Of the types that the text declares, the first so many are described even if nothing uses them. */
const maxDeclaredTypes = 256;

/** The first lowers to the kernel's symbol, and the second to a description of its parameters. */
function withProbe(candidate: Candidate, probe: Probe): Candidate[] {
  return [candidate, { ...candidate, expression: probe.expression(candidate.expression) }];
}

/** Has the structs described that a kernel or a variable leads to. */
function structsOf(candidate: Candidate): Candidate {
  return { ...candidate, expression: describeType(`decltype(${candidate.expression})`) };
}

function fullyProbed(candidate: Candidate): Candidate[] {
  return [...withProbe(candidate, fullProbe), structsOf(candidate)];
}

function* listContents(job: CppJob, compiled: Compiled, arch: string): Steps<Variant> {
  if (job.target !== 'ltoir') return readPtx(compiled.ptx);
  return yield* linkAlone({ type: 'ltoir', bytes: compiled.bytes, name: job.name }, arch);
}

/** Whether it is or points to a struct whose members have yet to be read. */
function lacksMembers({ type, targetSize, stored }: Parameter): boolean {
  return !stored && (type === 'struct' || targetSize !== undefined);
}

function isOpen({ describesStructs }: Wanted, { parameters }: Entry): boolean {
  return !parameters || (describesStructs && parameters.some(lacksMembers));
}

function warningFor(job: CppJob, { symbol, parameters }: Entry): string {
  const kernel = `${declarationOf(symbol).name} in ${job.name}`;
  return warning(
    parameters
      ? `the structs of ${kernel} could not be read, so launches check only their sizes.`
      : `the parameter types of ${kernel} could not be read, so launches check only their ` +
          'widths. Give getKernel() a signature to check the rest.',
  );
}

function checkPlaceOfChecks(job: CppJob, { symbol, parameters = [] }: Entry): void {
  const place = parameters.findIndex(isChecks) + 1;
  if (place === 0 || place === parameters.length) return;
  throw new CompileError(
    `${checksType} must be the last parameter of ${declarationOf(symbol).name} in ${job.name}, ` +
      `but is parameter ${place} of ${parameters.length}`,
  );
}

/** Probes the kernels and variables that are guessed from the text, as it makes the code. */
function compileProbing(request: Request): Steps<Compiled | CompileError> {
  const { compiler, quickJob, nameExpressions, declarations, guesses } = request;
  // A name that is asked for exists, and a fallback declaration would make it ambiguous.
  const askedNames = new Set(nameExpressions.map(normalizeName));
  const isUnasked = ({ guessedName = '' }: Candidate): boolean => !askedNames.has(guessedName);
  const candidates = [
    ...guesses.kernels.map(byName).filter(isUnasked),
    ...nameExpressions.map((expression) => ({ expression })),
  ];
  const expressions = candidates.map(({ expression }) => expression);
  const probe = expressions.every((each) => seemsPlain(each, guesses)) ? plainProbe : fullProbe;
  const appended = [...new Set([probe, plainProbe])].map((each) => each.declarations(expressions));
  return tryProbing(compiler, quickJob, appended.join('\n'), [
    ...candidates.flatMap((candidate) => withProbe(candidate, probe)),
    ...variableCandidates(declarations, nameExpressions).filter(isUnasked),
  ]);
}

function* compileFirst(request: Request, cancelEarly?: () => void): Steps<FirstCompile> {
  const { compiler, arch, nameExpressions, declarations } = request;
  let job = request.quickJob;
  let compiled = compiler.loweringChangesCode ? undefined : yield* compileProbing(request);
  if (!compiled || compiled instanceof CompileError) {
    cancelEarly?.();
    // Without the probe and `--minimal`, the diagnostics are about the user's code alone.
    job = request.job;
    compiled = yield* compiler.compile(job, nameExpressions);
  }

  const { lowered } = compiled;
  const contents = yield* listContents(job, compiled, arch);
  const kernels = describe(contents.kernels, lowered).map((kernel) =>
    withNamesFromText(kernel, declarations.parameterNames),
  );
  const variables = plainVariables(contents.globals, lowered, declarations, nameExpressions);
  return { job, compiled, contents, kernels, types: { structs: {}, names: [], variables } };
}

function questionsAfter(
  request: Request,
  { compiled, contents, kernels }: FirstCompile,
): Questions {
  const { lowered } = compiled;
  const known = kernels.filter(({ parameters }) => parameters).map(({ symbol }) => symbol);
  const symbols = new Set([...known, ...contents.globals]);
  return {
    confirmed: request.expressions.filter((each) => symbols.has(lowered.get(each) ?? '')),
    unlowered: request.nameExpressions.filter((each) => !lowered.has(each)),
    missed: kernels.filter((kernel) => isListed(kernel) && !kernel.parameters),
  };
}

function declaredTypes({ declarations }: Request): string[] {
  return declarations.types.slice(0, maxDeclaredTypes);
}

function compileSecond(
  request: Request,
  job: CppJob,
  { confirmed, unlowered, missed }: Questions,
): Steps<DebugCompile[]> {
  const { compiler, arch, guesses } = request;
  const source = job.source + (missed.length > 0 ? undefineTypeWords : '');
  return compileAgain(compiler, { ...job, source }, arch, [
    ...unlowered.map((expression) => fullyProbed({ expression })),
    ...confirmed.map((expression) => [{ expression }, structsOf({ expression })]),
    ...missed.map((entry) => candidatesFor(entry, guesses.namespaces).flatMap(fullyProbed)),
    // The first shows the data model, even if nothing else is described.
    ['decltype(0)', ...declaredTypes(request).map((name) => `::${name}`)].map((type) => ({
      expression: describeType(type),
    })),
  ]);
}

/** Whether the text suggests that a kernel takes a struct or a view. */
function seemsToTakeStruct({ guesses, nameExpressions, declarations }: Request): boolean {
  const text = [...guesses.declarations.values(), ...nameExpressions].join(' ');
  const isStruct = (word: string): boolean => declarations.structNames.has(word);
  return /\bcuda_ts::view\s*</.test(text) || text.split(/\W+/).some(isStruct);
}

/** A second compile that was started as if the first would confirm every guess. */
interface EarlyCompile {
  readonly result: Promise<DebugCompile[]>;
  /** Aborted once its result is of no use, so that it does not hold up the other compiles. */
  readonly controller: AbortController;
}

/** Starts the second compile beside the first, unless the caller blocks. */
function startSecond(
  request: Request,
  controller: AbortController,
): Steps<EarlyCompile | undefined> {
  return perform<EarlyCompile | undefined>({
    block: () => undefined,
    start() {
      const questions = { confirmed: request.expressions, unlowered: [], missed: [] };
      const result = runAsync(
        compileSecond(request, request.quickJob, questions),
        controller.signal,
      );
      // Nothing awaits it if it is not needed after all.
      result.catch(() => undefined);
      return Promise.resolve({ result, controller });
    },
  });
}

/** Adds what the first compile left open, from a second one if there is any such thing. */
function* complete(
  request: Request,
  first: FirstCompile,
  early?: EarlyCompile,
): Steps<Description> {
  const { declarations, expressions } = request;
  const questions = questionsAfter(request, first);
  const { confirmed, unlowered, missed } = questions;
  const typed = new Set(first.types.variables.map(([symbol]) => symbol));
  const untyped = first.contents.globals.filter((symbol) => !typed.has(symbol));
  const isWanted = (symbol: string): boolean =>
    request.describesStructs && isUsersVariable(symbol, declarations);
  const isAnyOpen = first.kernels.some((kernel) => isListed(kernel) && isOpen(request, kernel));
  if (!isAnyOpen && !untyped.some(isWanted) && unlowered.length === 0) return first;

  if (confirmed.length < expressions.length || missed.length > 0) early?.controller.abort();
  const compiles = yield* early && !early.controller.signal.aborted
    ? perform({
        block: () => undefined as never,
        start: (signal) => untilAborted(early.result, signal),
      })
    : compileSecond(request, first.job, questions);

  const lowered = new Map([first.compiled, ...compiles].flatMap((each) => [...each.lowered]));
  const probed = describe(first.contents.kernels, lowered).map((kernel, i) => ({
    ...kernel,
    parameters: first.kernels[i]?.parameters ?? kernel.parameters,
  }));
  const kernels = withDebugInfo(probed, compiles);
  yield* yieldToEventLoop();
  const tables = compiles.map((compile) => {
    const variables = debugVariables(untyped, compile);
    for (const name of declaredTypes(request)) compile.addName(name, describeType(`::${name}`));
    return { types: { ...compile.toTable(declarations), variables } };
  });
  return { kernels, types: mergeTypes([first, ...tables]) };
}

function* compileBoth(request: Request, scan: Scan): Steps<[FirstCompile, Description]> {
  const { compiler, describesStructs } = request;
  // NVRTC parses one source at a time, and finishes a parse even if it is cancelled. With large
  // headers, an early start would gain little, and a mistake would take half as long again to report.
  const mayStartEarly = describesStructs && !compiler.loweringChangesCode && hasSmallHeaders(scan);
  if (!mayStartEarly || !seemsToTakeStruct(request)) {
    const first = yield* compileFirst(request);
    return [first, yield* complete(request, first)];
  }
  const controller = new AbortController();
  try {
    // The first has more to do after its parse, so it goes first.
    const both = [
      compileFirst(request, () => controller.abort()),
      startSecond(request, controller),
    ];
    const [first, early] = (yield* together<unknown>(both)) as [FirstCompile, EarlyCompile?];
    return [first, yield* complete(request, first, early)];
  } finally {
    controller.abort();
  }
}

/**
 * Compiles CUDA C++, and has the compiler describe each kernel and variable. Those that are guessed
 * from the text are probed in the same run. A struct, or one that the guess missed, costs a second.
 * With nvcc, all probes are in the second.
 */
export function* compileWithSignatures(
  compiler: CppCompiler,
  job: CppJob,
  scan: Scan,
  wanted: Wanted,
): Steps<Pick<CodeParts, 'bytes' | 'log' | 'pchStatus' | 'kernels' | 'types'>> {
  const declarations = yield* readDeclarations(scan, job.flags);
  const guesses = guessKernels([job.source, ...Object.values(job.headers)].join('\n'));
  const guessed = guesses.kernels.map((name) => byName(name).expression);
  const expressions = [...guessed, ...wanted.nameExpressions];
  const isMinimal = wanted.triesMinimal && !compiler.loweringChangesCode && seemsMinimal(job, scan);
  const quickJob = isMinimal ? { ...job, flags: [...job.flags, '--minimal'] } : job;
  const request = { compiler, job, quickJob, declarations, guesses, expressions, ...wanted };
  const [first, { kernels, types }] = yield* compileBoth(request, scan);
  for (const kernel of kernels) checkPlaceOfChecks(job, kernel);
  const { bytes, log, pchStatus } = first.compiled;
  // The PTX that was made from LTO-IR is not what a later link will give.
  const uses = job.target === 'ltoir' ? undefined : first.contents.variableUses?.();
  return {
    bytes,
    log:
      log +
      kernels
        .filter((kernel) => isListed(kernel) && isOpen(wanted, kernel))
        .map((kernel) => warningFor(job, kernel))
        .join(''),
    pchStatus,
    kernels: kernels.map((kernel, i) => ({
      ...kernel,
      parameters: kernel.parameters ?? first.contents.kernels[i]?.parameters,
      variables: uses?.get(kernel.symbol) ?? null,
    })),
    types,
  };
}
