import { extname, resolve } from 'node:path';
import {
  type AbortOptions,
  checkArray,
  checkOneOf,
  checkOptions,
  isRecord,
} from '../common/checks.js';
import { unsupportedOption, wrongType, wrongValue } from '../common/errors.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';
import { resolveArchs, resolveOneArch } from './arch.js';
import { compileCached } from './cache/cached.js';
import type { CacheStore } from './cache/store.js';
import { readInput } from './files.js';
import { cpp } from './languages/cpp.js';
import { compileFatbin, fatbinTasks } from './languages/fatbin.js';
import type { Pipeline, Tasks } from './languages/language.js';
import { nvvm } from './languages/nvvm.js';
import { ptx } from './languages/ptx.js';
import { backendOf } from './linking/plan.js';
import { ObjectCode } from './object-code.js';
import { withAssertions, withLineInfo } from './options/debugging.js';
import type { Backend, CheckedOptions } from './options/table.js';
import { chosenBackend, readOptions, usesIn } from './options/translate.js';
import type { FileProgramOptions, Language, ProgramOptions } from './options/types.js';
import type { CodeParts } from './parts.js';
import { checkLine, decodeCpp, decodeFile } from './source-text.js';

/** What a compile can produce. */
export type CompileTarget = 'cubin' | 'ptx' | 'ltoir' | 'fatbin';

/** Options of one compile. */
export interface CompileOptions {
  /** Instances of kernel templates to compile, such as `'scale<float>'`. */
  readonly nameExpressions?: readonly string[] | undefined;
  /**
   * By default the result is kept in the user's cache folder. `false` turns that off, and `true`
   * keeps it in memory as well. Or a store of your own.
   * @see docs/compiler.md#the-cache
   */
  readonly cache?: boolean | CacheStore | undefined;
}

/** Functions, so that a language is loaded only for a program that is written in it. */
const pipelines: Record<Language, () => Pipeline> = {
  'c++': () => cpp,
  ptx: () => ptx,
  nvvm: () => nvvm,
};
const languages = Object.keys(pipelines) as Language[];
const extensions: Partial<Record<string, Language>> = {
  '.ptx': 'ptx',
  '.ll': 'nvvm',
  '.bc': 'nvvm',
};
const compiledExtensions = ['.cubin', '.ltoir', '.fatbin', '.o', '.a'];

/** Unlike a spread, this also copies inherited options. */
function copyOptions(options: unknown): Record<string, unknown> {
  if (!isRecord(options)) throw wrongType('The options of Program', 'an object', options);
  const copy: [string, unknown][] = [];
  for (const key in options) copy.push([key, options[key]]);
  return Object.fromEntries(copy);
}

/**
 * Source code and how to compile it. It is immutable, and has nothing to close.
 * @example
 * ```ts
 * const source = '__global__ void twice(float* x) { x[threadIdx.x] *= 2; }';
 * const code = await new Program(source, { arch: 'sm_90' }).compile();
 * console.log(code.kernelNames); // [ 'twice' ]
 * ```
 * @see docs/compiling.md
 * @see docs/options.md
 */
export class Program {
  /** The text to compile. It is empty for bitcode. */
  readonly source: string;
  /** The file name in diagnostics. */
  readonly name: string;
  /** What it is written in. */
  readonly language: Language;
  readonly #source: string | Uint8Array;
  readonly #pipeline: Pipeline;
  readonly #options: CheckedOptions;
  #path: string | undefined;

  /** Checks the options. Nothing is compiled or loaded yet. Only NVVM IR can be given as bytes. */
  constructor(source: string | Uint8Array, options: ProgramOptions = {}) {
    if (!isRecord(options)) throw wrongType('The options of Program', 'an object', options);
    const { language = 'c++' } = options;
    this.language = checkOneOf('language', language, languages);
    this.#pipeline = pipelines[this.language]();
    this.#options = readOptions('Program', this.#pipeline.backend, options, 'language');
    const backend = chosenBackend(this.#pipeline.backend, this.#options);
    usesIn(backend, { options: this.#options, inputs: ['ptx'] });
    this.name = this.#options.name ?? this.#pipeline.defaultName;
    this.#source = this.#pipeline.checkSource(this.#options.name ?? 'source', source);
    this.source = typeof this.#source === 'string' ? this.#source : '';
    Object.freeze(this);
  }

  /**
   * Reads a file at once. `.ptx` is PTX, `.ll` and `.bc` are NVVM IR, and any other is CUDA C++,
   * in which `#include "x"` finds the files beside it.
   */
  static fromFile(pathOrUrl: string | URL, options: FileProgramOptions = {}): Program {
    const given = copyOptions(options);
    const { path, bytes } = readInput(pathOrUrl);
    const extension = extname(path).toLowerCase();
    if (compiledExtensions.includes(extension)) {
      throw wrongValue('The file', 'source code', path, 'Read it with ObjectCode.fromFile()');
    }
    given.language ??= extensions[extension] ?? 'c++';
    given.name ??= path;
    const decode = given.language === 'c++' ? decodeCpp : decodeFile;
    const program = new Program(given.language === 'nvvm' ? bytes : decode(bytes), given);
    if (resolve(program.name) !== path) program.#path = path;
    return program;
  }

  /**
   * What compiles it. PTX is assembled by a linker. Host code shows only in a compile, so
   * {@link ObjectCode.backend} tells whether NVRTC left the source to nvcc.
   */
  get backend(): Backend {
    if (this.language === 'ptx') return backendOf(this.#options);
    return chosenBackend(this.#pipeline.backend, this.#options);
  }

  /**
   * Exactly what the backend is given, followed by the options that go on to the linker. For a
   * fatbin, those of its first architecture.
   */
  flags(target: CompileTarget = 'cubin'): string[] {
    const [first] = runSync(this.#tasks(target, [], this.#options));
    return runSync(this.#pipeline.flags(first));
  }

  /**
   * Compiles off the event loop. The default target is `'cubin'`, since a driver refuses the PTX
   * of a toolkit that is newer than it is.
   * @throws {@link CompileError}
   */
  async compile(
    target: CompileTarget = 'cubin',
    options: CompileOptions & AbortOptions = {},
  ): Promise<ObjectCode> {
    checkOptions('compile', options, ['nameExpressions', 'cache', 'signal']);
    return await runAsync(this.#compileCode(target, options), options.signal);
  }

  /** The blocking version of {@link compile}. */
  compileSync(target: CompileTarget = 'cubin', options: CompileOptions = {}): ObjectCode {
    checkOptions('compileSync', options, ['nameExpressions', 'cache']);
    return runSync(this.#compileCode(target, options));
  }

  *#compileCode(
    target: CompileTarget,
    { nameExpressions = [], cache }: CompileOptions,
  ): Steps<ObjectCode> {
    const expressions = checkArray('nameExpressions', nameExpressions, checkLine);
    const compile = (to: CompileTarget, changes: CheckedOptions): Steps<CodeParts> =>
      this.#compile(to, expressions, cache, { ...this.#options, ...changes });
    const parts = yield* compile(target, {});
    if (this.language !== 'c++') return new ObjectCode(parts);
    return new ObjectCode(parts, {
      source: this.source,
      options: this.#options,
      compileAgain: compile,
    });
  }

  /** NVVM IR has lines only if its author has put them in, and PTX gains them as it is assembled. */
  #optionsFor(target: CompileTarget, given: CheckedOptions): CheckedOptions {
    if (this.language === 'c++') return withAssertions(withLineInfo(given));
    return this.language === 'ptx' && target === 'cubin' ? withLineInfo(given) : given;
  }

  *#tasks(
    target: CompileTarget,
    nameExpressions: readonly string[],
    given: CheckedOptions,
  ): Steps<Tasks> {
    checkOneOf('target', target, [...this.#pipeline.targets, 'fatbin']);
    const [source, name, path] = [this.#source, this.name, this.#path];
    const options = this.#optionsFor(target, given);
    if (target === 'fatbin') {
      const common = { source, name, path, options, nameExpressions };
      return fatbinTasks(this.#pipeline, common, yield* resolveArchs(options.arch));
    }
    const arch = yield* resolveOneArch(options.arch);
    return [{ source, name, path, options, nameExpressions, target, arch }];
  }

  *#compile(
    target: CompileTarget,
    expressions: readonly string[],
    cache: CompileOptions['cache'],
    options: CheckedOptions,
  ): Steps<CodeParts> {
    if (expressions.length > 0 && this.language !== 'c++') {
      const message = `nameExpressions are for CUDA C++, and ${this.backend} has no use for them`;
      throw unsupportedOption(message);
    }
    const pipeline = this.#pipeline;
    const tasks = yield* this.#tasks(target, expressions, options);
    const compile = (all: Tasks): Steps<CodeParts> =>
      target === 'fatbin' ? compileFatbin(pipeline, all) : pipeline.compile(all[0]);
    const parts = yield* compileCached(cache, { pipeline, target, tasks }, compile);
    return pipeline.review?.(tasks[0], parts) ?? parts;
  }
}
