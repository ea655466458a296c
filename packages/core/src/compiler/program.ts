import { dirname, extname } from 'node:path';
import { findHeaders } from '@cuda-ts/pathfinder';
import {
  type AbortOptions,
  checkArray,
  checkOneOf,
  checkOptions,
  checkString,
  isRecord,
} from '../common/checks.js';
import { hasCode, withCode, wrongType, wrongValue } from '../common/errors.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';
import { checkArch, resolveArch } from './arch.js';
import { readInput } from './files.js';
import { type CodeType, codeTypes, decodeText } from './formats/index.js';
import { ObjectCode } from './object-code.js';
import { checkLto, type ProgramOptions, translateOptions } from './options.js';
import { compileWithSignatures } from './signatures/compile.js';

/** Options of one compile. */
export interface CompileOptions {
  /** Instances of kernel templates to compile, such as `'scale<float>'`. */
  readonly nameExpressions?: readonly string[] | undefined;
}

let toolkitIncludes: string[] | undefined;

function findToolkitIncludes(): string[] {
  const folders = (['cudart', 'crt', 'cccl'] as const).flatMap((name) => {
    try {
      return findHeaders(name).path;
    } catch (error) {
      // Much compiles without them, and NVRTC names a header that it misses.
      if (hasCode(error, 'ERR_CUDA_NOT_FOUND')) return [];
      throw error;
    }
  });
  return [...new Set(folders)].map((folder) => `--include-path=${folder}`);
}

function checkSource(what: string, value: unknown): string {
  const text = checkString(what, value);
  if (text.includes('\0')) {
    const message = `${what} has a NUL character, so it is probably UTF-16 or binary. Save it as UTF-8`;
    throw withCode('ERR_INVALID_ARG_VALUE', new TypeError(message));
  }
  // NVRTC rejects a byte order mark, and takes a lone CR for part of a `//` comment.
  return text.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
}

function checkLine(what: string, value: unknown): string {
  const text = checkString(what, value);
  if (!/^[^\0\r\n]+$/.test(text)) throw wrongValue(what, 'one line of text', text);
  return text;
}

function checkHeaders(headers: unknown): Record<string, string> {
  if (!isRecord(headers)) throw wrongType('headers', 'an object of texts by name', headers);
  return Object.fromEntries(
    Object.entries(headers).map(([name, text]) => [name, checkSource(`The header ${name}`, text)]),
  );
}

/** CUDA C++ and how to compile it. It is immutable, and has nothing to close. */
export class Program {
  /** The text to compile. */
  readonly source: string;
  /** The file name in diagnostics. */
  readonly name: string;
  readonly #headers: Record<string, string>;
  readonly #arch: string | undefined;
  readonly #lto: boolean | undefined;
  readonly #relocatable: boolean | undefined;
  readonly #optionFlags: string[];

  /** Checks the options. Nothing is compiled or loaded yet. */
  constructor(source: string, options: ProgramOptions = {}) {
    this.#optionFlags = translateOptions('NVRTC', options);
    checkOneOf('language', options.language ?? 'c++', ['c++']);
    this.name = checkLine('name', options.name ?? 'program.cu');
    this.source = checkSource(options.name ?? 'source', source);
    this.#headers = checkHeaders(options.headers ?? {});
    this.#arch = options.arch === undefined ? undefined : checkArch(options.arch);
    this.#lto = options.linkTimeOptimization;
    this.#relocatable = options.relocatableDeviceCode;
    Object.freeze(this);
  }

  /** Reads a UTF-8 file at once. `#include "x"` finds the files beside it. */
  static fromFile(pathOrUrl: string | URL, options: ProgramOptions = {}): Program {
    translateOptions('NVRTC', options);
    const { path, bytes } = readInput(pathOrUrl);
    if (['.ptx', '.cubin', '.ltoir'].includes(extname(path).toLowerCase())) {
      throw wrongValue('The file', 'CUDA C++', path, 'Read it with ObjectCode.fromFile()');
    }
    const includePath = [dirname(path), options.includePath ?? []].flat();
    return new Program(decodeText(bytes), { ...options, name: options.name ?? path, includePath });
  }

  /** Exactly what NVRTC is given. */
  flags(target: CodeType = 'cubin'): string[] {
    this.#checkTarget(target);
    return this.#flags(target, runSync(resolveArch(this.#arch)));
  }

  /**
   * Compiles on another thread.
   * @throws {@link CompileError}
   */
  async compile(
    target: CodeType = 'cubin',
    options: CompileOptions & AbortOptions = {},
  ): Promise<ObjectCode> {
    checkOptions('compile', options, ['nameExpressions', 'signal']);
    return runAsync(this.#compile(target, options), options.signal);
  }

  /** The blocking twin of {@link compile}. */
  compileSync(target: CodeType = 'cubin', options: CompileOptions = {}): ObjectCode {
    checkOptions('compileSync', options, ['nameExpressions']);
    return runSync(this.#compile(target, options));
  }

  #checkTarget(target: CodeType): void {
    const isLto = checkOneOf('target', target, codeTypes) === 'ltoir';
    checkLto('NVRTC', this.#lto, isLto, "for the target 'ltoir' and no other");
    if (isLto && this.#relocatable === false) {
      const message = 'relocatableDeviceCode cannot be false here: NVRTC makes LTO-IR relocatable';
      throw withCode('ERR_UNSUPPORTED_OPTION', new TypeError(message));
    }
  }

  #flags(target: CodeType, arch: string): string[] {
    // Nothing found is not remembered, since a toolkit may yet be installed.
    if (!toolkitIncludes?.length) toolkitIncludes = findToolkitIncludes();
    return [
      `--gpu-architecture=${target === 'ptx' ? arch.replace('sm', 'compute') : arch}`,
      ...(target === 'ltoir' ? ['--dlink-time-opt'] : []),
      ...this.#optionFlags,
      ...toolkitIncludes,
    ];
  }

  *#compile(target: CodeType, options: CompileOptions): Steps<ObjectCode> {
    this.#checkTarget(target);
    const expressions = checkArray('nameExpressions', options.nameExpressions ?? [], checkLine);
    const arch = yield* resolveArch(this.#arch);
    const { source, name } = this;
    const unit = { source, name, headers: this.#headers, flags: this.#flags(target, arch), target };
    const { bytes, log, kernels } = yield* compileWithSignatures(unit, arch, expressions);
    return new ObjectCode({ type: target, bytes, name, log, kernels });
  }
}
