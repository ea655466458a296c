import { types } from 'node:util';
import { isRecord } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import type { ElementType } from './dtype.js';
import type { ByteSpan } from './layout.js';
import { readScalar, scalarError, tryWriteScalar } from './scalar.js';

function bytesAt(data: DataView, offset: number, { itemSize }: ElementType): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset + offset, itemSize);
}

function swap(bytes: Uint8Array, word: number): Uint8Array {
  for (let start = 0; start < bytes.length; start += word) {
    bytes.subarray(start, start + word).reverse();
  }
  return bytes;
}

/** NumPy's text is UTF-32, padded with zeros. */
function decodeText(data: DataView, offset: number, length: number): string {
  const points = Array.from({ length }, (_, i) => data.getUint32(offset + 4 * i, true));
  return points
    .slice(0, points.findLastIndex((point) => point !== 0) + 1)
    .map((point) => String.fromCodePoint(point > 0x10ffff ? 0xfffd : point))
    .join('');
}

export function writeValue(
  data: DataView,
  offset: number,
  type: ElementType,
  value: unknown,
  what: string,
): void {
  if (type.form === 'struct') {
    const names = type.members.map(({ name }) => name);
    const expected = (): string => `an object with the fields ${names.join(', ')}`;
    if (!isRecord(value)) throw wrongType(what, expected(), value);
    const stray = Object.keys(value).find((key) => !names.includes(key));
    if (stray !== undefined)
      throw wrongValue(what, expected(), value, `There is no field ${stray}`);
    for (const { name, offset: within, type: member } of type.members) {
      writeValue(data, offset + within, member, value[name], `${what}.${name}`);
    }
  } else if (type.form === 'sequence') {
    if (!(Array.isArray(value) || types.isTypedArray(value)) || value.length !== type.length) {
      throw wrongType(what, `an array of ${type.length}`, value);
    }
    for (let i = 0; i < type.length; i++) {
      writeValue(data, offset + i * type.element.itemSize, type.element, value[i], `${what}[${i}]`);
    }
  } else if (type.form === 'swapped') {
    writeValue(data, offset, type.native, value, what);
    swap(bytesAt(data, offset, type), type.word);
  } else if (type.form === 'bytes') {
    if (!types.isUint8Array(value) || value.length > type.itemSize) {
      throw wrongType(what, `a Uint8Array of at most ${type.itemSize}`, value);
    }
    bytesAt(data, offset, type).set(value);
  } else if (type.form === 'text') {
    const most = type.itemSize / 4;
    const fits = typeof value === 'string' && value.length <= 2 * most;
    const points = fits ? Array.from(value, (each) => each.codePointAt(0) as number) : undefined;
    if (!points || points.length > most) {
      throw wrongType(what, `a string of at most ${most} code points`, value);
    }
    points.forEach((point, i) => data.setUint32(offset + 4 * i, point, true));
  } else if (type.form === 'pointer' && typeof value !== 'bigint') {
    if (value !== null) throw wrongType(what, 'an address (a bigint) or null', value);
  } else if (!tryWriteScalar(data, offset, type.scalar, value)) {
    throw scalarError(what, type.scalar, value);
  }
}

/** The bytes of one element, with zeros for padding. */
export function encodeValue(type: ElementType, value: unknown, what: string): Buffer {
  // From Node's pool, since an ArrayBuffer of its own would take longer than the rest.
  const bytes = Buffer.allocUnsafe(type.itemSize).fill(0);
  writeValue(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0, type, value, what);
  return bytes;
}

/** An element's bytes without its padding, which must not be written: NumPy can hide fields there. */
export function piecesOf(type: ElementType): ByteSpan[] {
  const pieces: ByteSpan[] = [];
  const add = (inner: readonly ByteSpan[], offset: number): void => {
    for (const { start, end } of inner) {
      const last = pieces.at(-1);
      if (last?.end === offset + start) pieces.splice(-1, 1, { ...last, end: offset + end });
      else if (end > start) pieces.push({ start: offset + start, end: offset + end });
    }
  };
  if (type.form === 'struct') {
    for (const member of type.members) add(piecesOf(member.type), member.offset);
    return pieces;
  }
  if (type.form === 'sequence') {
    const [inner, { itemSize }] = [piecesOf(type.element), type.element];
    if (inner[0]?.start !== 0 || inner[0].end !== itemSize) {
      for (let i = 0; i < type.length; i++) add(inner, i * itemSize);
      return pieces;
    }
  }
  return [{ start: 0, end: type.itemSize }];
}

export function decodeValue(data: DataView, offset: number, type: ElementType): unknown {
  switch (type.form) {
    case 'struct':
      return Object.fromEntries(
        type.members.map((each) => [each.name, decodeValue(data, offset + each.offset, each.type)]),
      );
    case 'sequence':
      return Array.from({ length: type.length }, (_, i) =>
        decodeValue(data, offset + i * type.element.itemSize, type.element),
      );
    case 'swapped': {
      const { buffer } = swap(bytesAt(data, offset, type).slice(), type.word);
      return decodeValue(new DataView(buffer), 0, type.native);
    }
    case 'bytes':
      return bytesAt(data, offset, type).slice();
    case 'text':
      return decodeText(data, offset, type.itemSize / 4);
    default:
      return readScalar(data, offset, type.scalar);
  }
}
