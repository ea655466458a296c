import { types } from 'node:util';
import { isRecord } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import type { ElementType } from './dtype.js';
import { readScalar, scalarError, tryWriteScalar } from './scalar.js';

function write(
  data: DataView,
  offset: number,
  type: ElementType,
  value: unknown,
  what: string,
): void {
  if (type.form === 'struct') {
    const names = type.members.map(({ name }) => name);
    const expected = `an object with the fields ${names.join(', ')}`;
    if (!isRecord(value)) throw wrongType(what, expected, value);
    const stray = Object.keys(value).find((key) => !names.includes(key));
    if (stray !== undefined) throw wrongValue(what, expected, value, `There is no field ${stray}`);
    for (const member of type.members) {
      write(
        data,
        offset + member.offset,
        member.type,
        value[member.name],
        `${what}.${member.name}`,
      );
    }
  } else if (type.form === 'sequence') {
    if (!(Array.isArray(value) || types.isTypedArray(value)) || value.length !== type.length) {
      throw wrongType(what, `an array of ${type.length}`, value);
    }
    for (let i = 0; i < type.length; i++) {
      write(data, offset + i * type.element.itemSize, type.element, value[i], `${what}[${i}]`);
    }
  } else if (type.form === 'pointer' && typeof value !== 'bigint') {
    if (value !== null) throw wrongType(what, 'an address (a bigint) or null', value);
  } else if (!tryWriteScalar(data, offset, type.scalar, value)) {
    throw scalarError(what, type.scalar, value);
  }
}

/** The bytes of one element, with zeros for padding. */
export function encodeValue(type: ElementType, value: unknown, what: string): Uint8Array {
  const bytes = new Uint8Array(type.itemSize);
  write(new DataView(bytes.buffer), 0, type, value, what);
  return bytes;
}

export function decodeValue(data: DataView, offset: number, type: ElementType): unknown {
  if (type.form === 'struct') {
    return Object.fromEntries(
      type.members.map((each) => [each.name, decodeValue(data, offset + each.offset, each.type)]),
    );
  }
  if (type.form !== 'sequence') return readScalar(data, offset, type.scalar);
  const { element, length } = type;
  return Array.from({ length }, (_, i) =>
    decodeValue(data, offset + i * element.itemSize, element),
  );
}
