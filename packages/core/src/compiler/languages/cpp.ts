import { resolve } from 'node:path';
import { hashOf } from '../../common/digest.js';
import { yieldToEventLoop, type Steps } from '../../common/steps.js';
import { virtualArch } from '../arch.js';
import { type CppCompiler, nvrtc } from '../backends/cpp-compiler.js';
import type { CppJob } from '../backends/job.js';
import { isOlder, releaseOf, unlessMissing } from '../backends/releases.js';
import { debugSourcePath, saveDebugSource } from '../cache/debug-sources.js';
import { CompileError } from '../errors.js';
import { recordScan } from '../headers/dependencies.js';
import { type Macros, macrosOf, readDirectives } from '../headers/directives.js';
import type { DiskRecord } from '../headers/disk-record.js';
import { withImplicitNames } from '../headers/implicit.js';
import { missingLibraryFolder } from '../headers/libraries.js';
import { MacroGrowth } from '../headers/macro-growth.js';
import { errorWithRealNames, publicNames, withRealNames } from '../headers/public-names.js';
import { withRepairedHeaders } from '../headers/repair.js';
import { type Scan, scanHeaders, type Sources } from '../headers/scan.js';
import {
  type Search,
  searchOf,
  systemFolders,
  withoutOwnHeaderWarnings,
} from '../headers/search.js';
import { link } from '../linking/link.js';
import { settingsOf } from '../linking/settings.js';
import { checkCppNesting } from '../nesting.js';
import { flagsFor } from '../options/translate.js';
import { type CodeParts, warning } from '../parts.js';
import { compileWithSignatures } from '../signatures/compile.js';
import { checkSource } from '../source-text.js';
import type { Pipeline, Task } from './language.js';
import { nvccFlags, withNvcc } from './cpp-nvcc.js';
import { checkLiterals, lostCharacters, reviewCpp } from './cpp-review.js';
import { fallBack, HostCodeFound, nvrtcUnlessHostCode } from './host-code.js';
import { pchFlags } from './pch.js';

/** The errors for a call of the device runtime, such as a launch, in code that is not relocatable. */
const needsDeviceRuntime =
  /device-side kernel launch|requires separate compilation|identifier "cuda[A-Z]\w*" is undefined|Unresolved extern function '(__)?cuda[A-Z]/;

const charactersBetweenTurns = 100_000;

function sourcesOf({ source, name, path, options }: Task<string>): Sources {
  return { source, name, path, headers: options.headers ?? {} };
}

function usesNvcc({ options }: Task): boolean {
  return options.backend === 'nvcc';
}

function searchFor(task: Task): Search {
  return usesNvcc(task) ? searchOf(flagsFor('nvcc', task), []) : searchOf(flagsFor('NVRTC', task));
}

function recordFiles(task: Task<string>, record: DiskRecord): Steps<void> {
  return recordScan(record, sourcesOf(task), searchFor(task));
}

/** NVRTC 13.0 uses the driver's cache, whose key omits `--ftz` and `--prec-div`, and so gets wrong cubins. */
function bypassesDriverCache({ options }: Task): boolean {
  const release = unlessMissing(() => releaseOf('NVRTC'));
  return options.noCache === undefined && release !== undefined && !isOlder(release, '12.9');
}

function* nvrtcFlags(task: Task<string>): Steps<string[]> {
  const { arch, target } = task;
  const own = flagsFor('NVRTC', task);
  return [
    `--gpu-architecture=${target === 'ptx' ? virtualArch(arch) : arch}`,
    ...(target === 'ltoir' ? ['--dlink-time-opt'] : []),
    ...own,
    ...(bypassesDriverCache(task) ? ['--no-cache'] : []),
    ...(yield* pchFlags(sourcesOf(task), searchOf(own), task.options)),
    ...systemFolders().map((folder) => `--include-path=${folder}`),
  ];
}

/** A debugger shows source only from a file, so a debug build is named after a copy in the cache folder. */
function withSourceFile(task: Task<string>): Task<string> {
  const { source, options } = task;
  if (!options.debug || options.name !== undefined) return task;
  const name = debugSourcePath(source, task.name);
  return { ...task, name, path: resolve(task.name), options: { ...options, name } };
}

function* saveForDebugger(task: Task<string>): Steps<string> {
  const { name, source } = withSourceFile(task);
  if (name === task.name) return '';
  // Once the copy has gone, the next compile is a miss, and so writes it again.
  task.record?.addContents(name, hashOf(source));
  try {
    yield* saveDebugSource(name, source);
    return '';
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    return warning(`a debugger will not find the source: ${error.message}`);
  }
}

/** Throws if a text is past a limit. Returns whether macros may take the program past one. */
function* checkTexts(
  texts: readonly (readonly [name: string, text: string])[],
  macros: Macros,
): Steps<boolean> {
  const growth = new MacroGrowth(macros);
  let unpaused = 0;
  for (const [name, text] of texts) {
    checkLiterals(name, text);
    checkCppNesting(name, text);
    growth.add(text);
    if ((unpaused += text.length) < charactersBetweenTurns) continue;
    unpaused = 0;
    yield* yieldToEventLoop();
  }
  return growth.isTooMuch;
}

function* runJob(
  task: Task<string>,
  scan: Scan,
  compiler: CppCompiler,
  job: CppJob,
): Steps<CodeParts> {
  const { name, options, arch, target, nameExpressions } = task;
  if (job.flags.some((flag) => flag.endsWith('-fdevice-syntax-only'))) {
    // The output for this flag looks like code, but has none.
    const { log } = yield* compiler.compile(job, []);
    return { type: target, bytes: new Uint8Array(), name, log, kernels: [] };
  }
  const compiled = yield* compileWithSignatures(compiler, job, scan, {
    arch,
    nameExpressions,
    describesStructs: options.describeStructs ?? true,
    triesMinimal: options.minimal === undefined,
  });
  return { ...compiled, type: target, name, settings: settingsOf('c++', options), isOwn: true };
}

function* compileUnit(task: Task<string>): Steps<CodeParts> {
  const [sources, search] = [sourcesOf(task), searchFor(task)];
  const scan = yield* scanHeaders(sources, search, 'own', task.record);
  const texts = [
    [task.name, task.source] as const,
    ...Array.from(scan.headers, ([path, { text = '' }]) => [path, text] as const),
    ['defineMacro', search.definitions] as const,
    ...task.nameExpressions.map((text) => ['nameExpressions', text] as const),
  ];
  const macros = macrosOf([
    readDirectives(search.definitions),
    scan.main,
    ...scan.headers.values(),
  ]);
  const isIsolated = yield* checkTexts(texts, macros);
  const names = publicNames(task, scan, search);
  const run = runJob.bind(undefined, task, scan);

  function* withNvrtc(): Steps<CodeParts> {
    const job: CppJob = {
      ...withRepairedHeaders(sources, scan, names),
      flags: yield* nvrtcFlags(task),
      target: task.target,
      isIsolated,
    };
    const compiler = task.options.backend ? nvrtc : nvrtcUnlessHostCode(names);
    const all = texts.map(([, text]) => text);
    return yield* withImplicitNames(job, all, (each) => run(compiler, each));
  }

  try {
    const parts = yield* usesNvcc(task)
      ? withNvcc(task, { sources, scan, search, names }, run)
      : withNvrtc();
    const lost = task.options.disableWarnings ? [] : texts.map((each) => lostCharacters(...each));
    return { ...parts, log: lost.join('') + withRealNames(parts.log, names) };
  } catch (error) {
    throw errorWithRealNames(error, names);
  }
}

/** Has the compiler look in `folder` after the toolkit and the host compiler's own folders. */
function withLibraryFolder(task: Task<string>, folder: string): Task<string> {
  const { includePath = [], extraFlags = [] } = task.options;
  const added = usesNvcc(task)
    ? { extraFlags: [...extraFlags, `-idirafter=${folder}`] }
    : { includePath: [...includePath, ...systemFolders(), folder] };
  return { ...task, options: { ...task.options, ...added } };
}

/** A library is looked for only once a compile has lacked its header, since each search takes time. */
function* compileWithLibraries(task: Task<string>, added: string[] = []): Steps<CodeParts> {
  try {
    return yield* compileUnit(task);
  } catch (error) {
    const folder = error instanceof CompileError && missingLibraryFolder(error, usesNvcc(task));
    if (!folder || added.includes(folder)) throw error;
    const wider = withLibraryFolder(task, folder);
    const parts = yield* compileWithLibraries(wider, [...added, folder]);
    if (task.record && !task.record.isListed) yield* recordFiles(wider, task.record);
    return parts;
  }
}

/** Only relocatable code can call the device runtime, and it then needs a link. */
function* compileAndLinkIfNeeded(task: Task<string>): Steps<CodeParts> {
  const { name, options, arch, target } = task;
  try {
    return yield* compileWithLibraries(task);
  } catch (error) {
    if (!(error instanceof CompileError && needsDeviceRuntime.test(error.log))) throw error;
    if (options.relocatableDeviceCode !== undefined || target === 'ltoir') throw error;
  }
  const relocatable = { ...options, relocatableDeviceCode: true, extensibleWholeProgram: false };
  const unit = yield* compileWithLibraries({ ...task, options: relocatable });
  if (unit.bytes.length === 0) return unit;
  if (target === 'ptx') {
    const advice = "Compile it to 'cubin', or with relocatableDeviceCode for a link";
    throw new CompileError(`${name} calls the device runtime, which PTX alone cannot. ${advice}`);
  }
  const linked = yield* link([unit], { arch: [arch], name }, 'cubin');
  return { ...linked, log: unit.log + linked.log, pchStatus: unit.pchStatus };
}

/** Unless a backend was named, NVRTC goes first, and leaves a source with host code to nvcc. */
function* compileWithEither(task: Task<string>): Steps<CodeParts> {
  try {
    return { ...(yield* compileAndLinkIfNeeded(task)), backend: usesNvcc(task) ? 'nvcc' : 'nvrtc' };
  } catch (error) {
    if (!(error instanceof HostCodeFound)) throw error;
    const options = { ...task.options, backend: 'nvcc' } as const;
    return yield* fallBack(task.name, error, compileWithEither({ ...task, options }));
  }
}

export const cpp: Pipeline<string> = {
  backend: 'NVRTC',
  tools: ['NVRTC', 'nvJitLink'],
  defaultName: 'program.cu',
  targets: ['cubin', 'ptx', 'ltoir'],
  checkSource,

  *flags(task): Steps<string[]> {
    return usesNvcc(task) ? nvccFlags(task) : yield* nvrtcFlags(withSourceFile(task));
  },

  review: reviewCpp,

  *compile(task): Steps<CodeParts> {
    const unsaved = yield* saveForDebugger(task);
    const parts = yield* compileWithEither(withSourceFile(task));
    return { ...parts, log: unsaved + withoutOwnHeaderWarnings(parts.log) };
  },

  searchPaths: (task) => [...searchFor(task).folders, ...systemFolders()],
  recordFiles,
};
