// The checks of what a descriptor holds. A good checksum may still come from a faulty exporter.
import {
  checkArray,
  checkInteger,
  checkOneOf,
  checkString,
  isRecord,
} from '../../common/checks.js';
import { wrongType, wrongValue } from '../../common/errors.js';

const mostInt32 = 2 ** 31 - 1;

function checkRecord(what: string, value: unknown): Record<string, unknown> {
  if (!isRecord(value)) throw wrongType(what, 'an object', value);
  return value;
}

function checkText(what: string, value: unknown, form: RegExp, expected: string): void {
  if (!form.test(checkString(what, value))) throw wrongValue(what, expected, value);
}

export function checkAddressText(value: unknown): void {
  checkText('address', value, /^0x[\da-f]{1,16}$/, 'hexadecimal');
}

export function checkHandle(what: string, value: unknown): void {
  checkText(what, value, /^[A-Za-z\d+/]{86}==$/, '64 bytes in base64');
}

export function checkOrigin(what: string, value: unknown): void {
  const { pid, fd, id } = checkRecord(what, value);
  checkInteger(`${what}.pid`, pid, 1, mostInt32);
  checkInteger(`${what}.fd`, fd, 0, mostInt32);
  checkText(`${what}.id`, id, /^[\da-f-]{36}$/, 'a UUID');
}

export function checkPool(what: string, value: unknown): void {
  const { origin, kind, fd } = checkRecord(what, value);
  checkOrigin(`${what}.origin`, origin);
  checkOneOf(`${what}.kind`, kind, ['device', 'pinned']);
  checkInteger(`${what}.fd`, fd, 0, mostInt32);
}

function checkChunk(what: string, value: unknown): void {
  const chunk = checkRecord(what, value);
  checkInteger(`${what}.byteLength`, chunk.byteLength, 1);
  if ('fd' in chunk) checkInteger(`${what}.fd`, chunk.fd, 0, mostInt32);
  else checkHandle(`${what}.fabric`, chunk.fabric);
}

export function checkRoute(value: unknown): void {
  const route = checkRecord('route', value);
  const by = checkOneOf('route.by', route.by, ['handle', 'pool', 'chunks', 'none']);
  if (by === 'handle') checkHandle('route.handle', route.handle);
  if (by === 'pool') {
    checkPool('route.pool', route.pool);
    checkHandle('route.pointer', route.pointer);
  }
  if (by === 'chunks' && checkArray('route.chunks', route.chunks, checkChunk).length === 0) {
    throw wrongValue('route.chunks', 'one or more', route.chunks);
  }
}
