// Short accounts of calls, and of how a result differs from the reference's.
import { inspect } from 'node:util';
import { StridedMemoryView } from '@cuda-ts/core';
import { nameOf } from './dtypes.js';
import { HostArray, stridesOf } from './host-array.js';

export const show = (value) => inspect(value, { breakLength: Infinity, compact: true });
export const typeAndShape = ({ dtype, shape }) => `${nameOf(dtype)}[${shape.join()}]`;

export const isOptions = (value) => value?.constructor === Object && !('itemSize' in value);

export function describeArgument(value) {
  if (value instanceof StridedMemoryView) {
    const { byteStrides, byteOffset } = value;
    if (value.isContiguous() && byteOffset === 0) return typeAndShape(value);
    return `${typeAndShape(value)}<byte strides ${byteStrides.join()} from ${byteOffset}>`;
  }
  if (value instanceof HostArray) return show([...value.data]);
  if (Array.isArray(value)) return `[${value.map(describeArgument).join(', ')}]`;
  if (typeof value === 'function') return String(value).replace(/\s+/g, ' ').slice(0, 60);
  if (value?.members) return nameOf(value);
  if (value?.shape) return `lazy ${typeAndShape(value)}`;
  if (!isOptions(value)) return show(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${key}: ${describeArgument(each)}`).join(', ')}}`;
}

/** With no tolerance, -0 is not 0. A tolerance is relative, but absolute below 1. */
function isSame(expected, actual, tolerance) {
  if (Object.is(expected, actual)) return true;
  if (typeof expected === 'object') {
    for (const key in expected) if (!isSame(expected[key], actual[key], tolerance)) return false;
    return true;
  }
  if (tolerance === undefined || !Number.isFinite(expected)) return false;
  return Math.abs(actual - expected) <= tolerance * Math.max(Math.abs(expected), 1);
}

export function differenceOf({ shape, data: expected }, actual, tolerance?) {
  let [first, last, count] = [-1, -1, 0];
  for (let i = 0; i < expected.length; i++) {
    if (isSame(expected[i], actual[i], tolerance)) continue;
    if (count++ === 0) first = i;
    last = i;
  }
  if (count === 0) return undefined;
  const index = stridesOf(shape).map((stride, axis) => Math.floor(first / stride) % shape[axis]);
  const from = (data) => Array.from(data.slice(first, first + 3), show).join(', ');
  const where = `${count} of ${expected.length} wrong, flat ${first} to ${last}`;
  return `${where}. From [${index.join()}] expected ${from(expected)}; got ${from(actual)}`;
}
