import { outOfRange, wrongType } from '../common/errors.js';
import { bfloat16, float16 } from './half.js';

/** The name of a dtype that holds one value. */
export type ScalarName =
  'bool' | `${'int' | 'uint'}${8 | 16 | 32 | 64}` | `float${16 | 32 | 64}` | 'bfloat16';

type Reader = (data: DataView, offset: number) => number | bigint | boolean;

const sizesAndReaders: Record<ScalarName, [number, Reader]> = {
  bool: [1, (data, offset) => data.getUint8(offset) !== 0],
  int8: [1, (data, offset) => data.getInt8(offset)],
  uint8: [1, (data, offset) => data.getUint8(offset)],
  int16: [2, (data, offset) => data.getInt16(offset, true)],
  uint16: [2, (data, offset) => data.getUint16(offset, true)],
  int32: [4, (data, offset) => data.getInt32(offset, true)],
  uint32: [4, (data, offset) => data.getUint32(offset, true)],
  int64: [8, (data, offset) => data.getBigInt64(offset, true)],
  uint64: [8, (data, offset) => data.getBigUint64(offset, true)],
  float16: [2, (data, offset) => float16.decode(data.getUint16(offset, true))],
  bfloat16: [2, (data, offset) => bfloat16.decode(data.getUint16(offset, true))],
  float32: [4, (data, offset) => data.getFloat32(offset, true)],
  float64: [8, (data, offset) => data.getFloat64(offset, true)],
};

export const scalarNames = Object.keys(sizesAndReaders) as readonly ScalarName[];

/** How to encode one scalar. All have the same fields, which keeps `tryWriteScalar` monomorphic. */
export interface Scalar {
  readonly kind: 'integer' | 'float' | 'half' | 'bool';
  readonly name: string;
  readonly size: number;
  /** The range of the numbers that an integer takes. Bigints go further. */
  readonly lowest: number;
  readonly highest: number;
  readonly lowestBigInt: bigint;
  readonly highestBigInt: bigint;
}

function scalar(name: string, size: number): Scalar {
  const bits = BigInt(size * 8);
  const lowestBigInt = name.startsWith('u') ? 0n : -(1n << (bits - 1n));
  const highestBigInt = (1n << (/^int\d/.test(name) ? bits - 1n : bits)) - 1n;
  const floating = size === 2 ? 'half' : 'float';
  return {
    kind: name === 'bool' ? 'bool' : name.includes('float') ? floating : 'integer',
    name,
    size,
    lowest: Math.max(Number(lowestBigInt), Number.MIN_SAFE_INTEGER),
    highest: Math.min(Number(highestBigInt), Number.MAX_SAFE_INTEGER),
    lowestBigInt,
    highestBigInt,
  };
}

/** By name. `integer32` and its like take either sign, for PTX, which does not tell. */
export const scalars: ReadonlyMap<string, Scalar> = new Map(
  [
    ...scalarNames.map((name) => scalar(name, sizesAndReaders[name][0])),
    ...[1, 2, 4, 8].map((size) => scalar(`integer${8 * size}`, size)),
  ].map((each) => [each.name, each]),
);

export const addressScalar = scalar('uint64', 8);

function writeInteger(data: DataView, offset: number, size: number, value: number): void {
  if (size === 1) return data.setInt8(offset, value);
  if (size === 2) return data.setInt16(offset, value, true);
  data.setInt32(offset, value, true);
  if (size === 8) data.setInt32(offset + 4, Math.floor(value / 2 ** 32), true);
}

function tryWriteNumber(data: DataView, offset: number, type: Scalar, value: number): boolean {
  if (type.kind === 'integer') {
    if (!Number.isInteger(value) || value < type.lowest || value > type.highest) return false;
    writeInteger(data, offset, type.size, value);
  } else if (type.kind === 'half') {
    const bits = (type.name === 'float16' ? float16 : bfloat16).encode(value);
    if (bits === undefined) return false;
    data.setUint16(offset, bits, true);
  } else if (type.kind === 'bool') {
    return false;
  } else if (type.size === 8) {
    data.setFloat64(offset, value, true);
  } else {
    if (Number.isFinite(value) && !Number.isFinite(Math.fround(value))) return false;
    data.setFloat32(offset, value, true);
  }
  return true;
}

/** Returns false, having written nothing, if the type cannot hold the value. */
export function tryWriteScalar(
  data: DataView,
  offset: number,
  type: Scalar,
  value: unknown,
): boolean {
  if (typeof value === 'number') return tryWriteNumber(data, offset, type, value);
  if (typeof value === 'bigint' && type.kind === 'integer') {
    if (value < type.lowestBigInt || value > type.highestBigInt) return false;
    if (type.size === 8) data.setBigUint64(offset, value, true);
    else writeInteger(data, offset, type.size, Number(value));
    return true;
  }
  if (typeof value !== 'boolean' || type.kind !== 'bool') return false;
  data.setUint8(offset, Number(value));
  return true;
}

/** Why `tryWriteScalar` refused a value. */
export function scalarError(what: string, type: Scalar, value: unknown): Error {
  if (type.kind === 'bool') return wrongType(what, 'a boolean', value);
  if (type.kind !== 'integer') {
    return typeof value === 'number'
      ? outOfRange(what, `within the range of ${type.name}`, value)
      : wrongType(what, 'a number', value);
  }
  if (typeof value !== 'number' && typeof value !== 'bigint') {
    return wrongType(what, 'an integer', value);
  }
  const inexact = type.size === 8 && Number.isInteger(value) && !Number.isSafeInteger(value);
  const advice = inexact ? 'Numbers are not exact from 2^53 on: pass a bigint' : undefined;
  const range = `an integer from ${type.lowestBigInt} to ${type.highestBigInt}`;
  return outOfRange(what, range, value, advice);
}

export function readScalar(data: DataView, offset: number, { name }: Scalar): unknown {
  const [, read] = sizesAndReaders[name as ScalarName];
  return read(data, offset);
}
