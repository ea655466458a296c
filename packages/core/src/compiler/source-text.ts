import { types } from 'node:util';
import { checkString } from '../common/checks.js';
import { withCode, wrongType, wrongValue } from '../common/errors.js';
import { startsWith } from './formats/binary.js';
import { decodeText } from './formats/ptx.js';

export function checkLine(what: string, value: unknown): string {
  const text = checkString(what, value);
  if (!/^[^\0\r\n]+$/.test(text)) throw wrongValue(what, 'one line of text', text);
  return text;
}

export const notTextProblem =
  'has a NUL character, so it is probably UTF-16 or binary. Save it as UTF-8';

/** The compilers reject a byte order mark, and take a lone CR for part of a comment. */
export function cleanText(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
}

export function checkSource(what: string, value: unknown): string {
  // A C program may have saved the text with its terminator.
  const text = checkString(what, value).replace(/\0$/, '');
  if (text.includes('\0')) {
    throw withCode('ERR_INVALID_ARG_VALUE', new TypeError(`${what} ${notTextProblem}`));
  }
  return cleanText(text);
}

/** NVVM IR. Bytes stay bytes only if they are LLVM bitcode, bare or in its wrapper. */
export function checkIr(what: string, value: unknown): string | Uint8Array {
  if (typeof value === 'string') return checkSource(what, value);
  if (!types.isUint8Array(value)) throw wrongType(what, 'a string or a Uint8Array', value);
  const isBitcode = startsWith(value, 'BC\xc0\xde') || startsWith(value, '\xde\xc0\x17\x0b');
  return isBitcode ? new Uint8Array(value) : checkSource(what, decodeText(value));
}
