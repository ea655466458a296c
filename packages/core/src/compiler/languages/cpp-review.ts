import { existsSync } from 'node:fs';
import { CompileError, errorAt } from '../errors.js';
import { leadingDirectives, readDirectives } from '../headers/directives.js';
import { type CodeParts, unitsOf, warning } from '../parts.js';
import { guessKernels } from '../signatures/guess.js';
import { lineAt, tokenize } from '../tokenizer.js';
import type { Task } from './language.js';

function hasIncludes(source: string): boolean {
  const { includes, computed } = readDirectives(source);
  return includes.length + computed.length > 0;
}

/** True of a blank source, or if an `#if` hid every kernel. One of only templates is empty on purpose. */
function isEmptyByMistake({ source, target, options }: Task<string>, parts: CodeParts): boolean {
  const isForLater = target === 'ltoir' || options.relocatableDeviceCode || options.createPch;
  if (isForLater || parts.kernels.length > 0 || parts.bytes.length === 0) return false;
  const variants = unitsOf(parts).flat();
  if (variants.some(({ variables }) => variables.length > 0)) return false;
  const hasNoCode = leadingDirectives(source) === source && !hasIncludes(source);
  return hasNoCode || guessKernels(source).kernels.length > 0;
}

/** Half of a surrogate pair has no UTF-8, and NVRTC would get U+FFFD in its place. */
export function checkLiterals(name: string, text: string): void {
  if (!/\p{Surrogate}/u.test(text)) return;
  for (const token of tokenize(text)) {
    if (token.kind !== 'literal' || !/\p{Surrogate}/u.test(token.text)) continue;
    throw errorAt(name, text, token.start, 'a literal has half of a UTF-16 surrogate pair');
  }
}

/** A warning if a literal has U+FFFD, a sign that whoever read the text from its file lost bytes. */
export function lostCharacters(name: string, text: string): string {
  if (!text.includes('\uFFFD')) return '';
  for (const token of tokenize(text)) {
    if (token.kind !== 'literal' || !token.text.includes('\uFFFD')) continue;
    const line = lineAt(text, token.start);
    return warning(
      `${name}(${line}): a literal has U+FFFD, which stands for bytes that were not UTF-8. Read the file with Program.fromFile(), or write \\uFFFD`,
    );
  }
  return '';
}

/** Reports the mistakes that NVRTC accepts silently. */
export function reviewCpp(task: Task<string>, parts: CodeParts): CodeParts {
  const { name, options } = task;
  if (isEmptyByMistake(task, parts)) {
    throw new CompileError(`${name} is empty: it gave no kernel and no variable`, parts.log);
  }
  if (options.disableWarnings) return parts;
  const warnings = (options.includePath ?? [])
    .filter((folder) => !existsSync(folder))
    .map((folder) => warning(`includePath has ${folder}, which does not exist`));
  if (options.time === true && !parts.log.includes('phase name')) {
    warnings.push(
      warning('NVRTC drops its timings when the assembler logs. Compile to PTX to see them'),
    );
  }
  return warnings.length === 0 ? parts : { ...parts, log: warnings.join('') + parts.log };
}
