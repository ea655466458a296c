import type { CudaNotFoundError } from '@cuda-ts/pathfinder';
import { lineAt } from './tokenizer.js';

/** One message of a compiler or linker. */
export interface Diagnostic {
  /** The file that it is about, if it names one. */
  readonly file: string | undefined;
  /** The line in that file, from 1. */
  readonly line: number | undefined;
  /** How serious it is. */
  readonly severity: 'error' | 'warning' | 'remark';
  /** The compiler's words. */
  readonly message: string;
}

const place = [
  String.raw`ptxas (?<ptx>.+?), line (?<ptxLine>\d+); `,
  String.raw`(?<file>\S.*?) ?\((?<line>\d+)(?:, \d+)?\): `,
  String.raw`(?:nvrtc|nvcc|ptxas|nvlink|libnvvm) ?:? `,
  String.raw`(?<module>(?:[A-Z]:(?=[\\/]))?\S[^:\n]*): (?:link error: )?`,
].join('|');
// NVVM begins a syntax error with "parse", and has "DataLayoutError" and the like.
const severity = String.raw`(?:catastrophic |command-line |[a-z]+(?=error))?(?<severity>error|fatal|warning|remark)(?: #[\w-]+)?\s*: |(?<=\): )parse `;
const suppressionHint = /^Remark: The warnings can be suppressed.*/gm;
const linePattern = new RegExp(`^(?:${place})??(?:${severity})(?<message>.*)`, 'gim');

function parseLog(log: string): Diagnostic[] {
  return Array.from(
    log.replaceAll(suppressionHint, '').matchAll(linePattern),
    ({ groups = {} }) => {
      const line = groups.line ?? groups.ptxLine;
      const word = groups.severity?.toLowerCase();
      return {
        file: groups.file ?? groups.ptx ?? groups.module,
        line: line === undefined ? undefined : Number(line),
        severity: word === 'warning' || word === 'remark' ? word : 'error',
        message: groups.message ?? '',
      };
    },
  );
}

/** What a failed compile and a failed link have in common. */
export abstract class BuildError extends Error {
  /** All that the backend wrote. */
  readonly log: string;
  /** The messages in the log. */
  readonly diagnostics: readonly Diagnostic[];

  /** @internal */
  declare readonly summary: string;

  /** @hidden */
  constructor(summary: string, log = '', options?: ErrorOptions) {
    super(log.trim() ? `${summary}:\n${log.trimEnd()}` : summary, options);
    // Not enumerable, or an uncaught error would print the log twice.
    this.log = log;
    Object.defineProperties(this, { log: { enumerable: false }, summary: { value: summary } });
    this.diagnostics = parseLog(log);
  }
}

/** The source did not compile. */
export class CompileError extends BuildError {
  /** What a stack trace calls it. To tell errors apart, use `code`. */
  override readonly name = 'CompileError';
  /** The same for every failed compile. */
  readonly code = 'ERR_COMPILE';
}

/** The inputs did not link. */
export class LinkError extends BuildError {
  /** What a stack trace calls it. To tell errors apart, use `code`. */
  override readonly name = 'LinkError';
  /** The same for every failed link. */
  readonly code = 'ERR_LINK';
}

/** A mistake that we found in a text ourselves, in the compilers' form. */
export function errorAt(name: string, text: string, index: number, problem: string): CompileError {
  const line = lineAt(text, index);
  return new CompileError(`${name} did not compile`, `${name}(${line}): error: ${problem}`);
}

/** The header that a diagnostic says is missing, in the words of NVRTC, GCC, Clang or MSVC. */
export function missingHeader({ message }: Diagnostic): string | undefined {
  const pattern =
    /^(?:cannot|could not) open source file "(.+?)"|^Cannot open include file: '(.+?)':|^(.+): No such file or directory$|^'(.+)' file not found$/;
  return pattern.exec(message)?.slice(1).find(Boolean);
}

/** Leaves out the list of places that were searched. */
export function problemAndCure({ message, cure }: CudaNotFoundError): string {
  return `${message.slice(0, message.indexOf('\n'))}\n${cure}`;
}
