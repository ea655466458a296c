import { isUtf8 } from 'node:buffer';
import { types } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { checkString } from '../common/checks.js';
import { withCode, wrongType, wrongValue } from '../common/errors.js';
import { asBuffer, startsWith } from './formats/binary.js';
import { tokenize } from './tokenizer.js';

export function checkLine(what: string, value: unknown): string {
  const text = checkString(what, value);
  if (!/^[^\0\r\n]+$/.test(text)) throw wrongValue(what, 'one line of text', text);
  return text;
}

export const notTextProblem =
  'has a NUL character, so it is probably binary, or UTF-16 without a byte order mark. Save it as UTF-8';

/** A file's text, as the Encoding Standard reads it: UTF-8, or UTF-16 after its byte order mark. */
export function decodeFile(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** The compilers reject a byte order mark, and take a lone CR for part of a comment. */
export function cleanText(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
}

const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8)}`;

/** A literal that is not UTF-8, written in ASCII. `prefix` is what stands before its quote. */
function escapeLiteral(prefix: string, literal: string): string {
  // The characters of a wide literal are unknown. This is an error only where it is compiled.
  if (/^[uUL]R?$/.test(prefix)) {
    return `_literal_is_not_UTF8_so_save_the_file_as_UTF8${literal.replaceAll(/[^\n]+/g, '')}`;
  }
  if (!prefix.endsWith('R')) {
    return literal.replaceAll(/\\?([\x80-\xff])|\\\\/g, (all, byte?: string) =>
      byte ? octal(byte) : all,
    );
  }
  // A raw string has no escapes, so it is closed and opened again around each.
  const delimiter = literal.slice(1, literal.indexOf('('));
  return literal.replaceAll(
    /[\x80-\xff]/g,
    (byte) => `)${delimiter}" "${octal(byte)}" R"${delimiter}(`,
  );
}

/**
 * A narrow literal stands for the bytes of its file, and decoding would lose those that are not
 * UTF-8. So `escape` writes them in ASCII first. UTF-16, which always has zero bytes, needs none.
 */
function withBytesEscaped(bytes: Uint8Array, escape: (text: string) => string): Uint8Array {
  if (isUtf8(bytes) || bytes.includes(0)) return bytes;
  const text = cleanText(
    asBuffer(bytes)
      .toString('latin1')
      .replace(/^\xef\xbb\xbf/, ''),
  );
  return Buffer.from(escape(text), 'latin1');
}

function escapeCpp(text: string): string {
  let [escaped, done] = ['', 0];
  for (const { kind, start, end } of tokenize(text)) {
    const literal = text.slice(start, end);
    if (kind !== 'literal' || isUtf8(Buffer.from(literal, 'latin1'))) continue;
    const [prefix = ''] =
      /\b(?:u8|[uUL])?R?$/.exec(text.slice(Math.max(0, start - 4), start)) ?? [];
    escaped += text.slice(done, start) + escapeLiteral(prefix, literal);
    done = end;
  }
  return escaped + text.slice(done);
}

/** In NVVM IR, other bytes than ASCII can be only in strings and comments. */
function escapeIr(text: string): string {
  return text.replaceAll(/[\x80-\xff]/g, (byte) => `\\${byte.charCodeAt(0).toString(16)}`);
}

export function decodeCpp(bytes: Uint8Array): string {
  return decodeFile(withBytesEscaped(bytes, escapeCpp));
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
  if (isBitcode) return new Uint8Array(value);
  return checkSource(what, decodeFile(withBytesEscaped(value, escapeIr)));
}
