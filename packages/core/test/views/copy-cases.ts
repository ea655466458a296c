// Copies that are checked byte for byte, on the fake driver and on a GPU alike.
import { array, StridedMemoryView, struct } from '@cuda-ts/core';
import fc from 'fast-check';
import { pattern } from '../../../../test/support.js';
import { carvings } from './elements.js';

export const dtypes = fc.constantFrom(
  'uint8',
  'int16',
  'uint32',
  'int64',
  'int32x4',
  array('uint8', 3),
  struct({ a: 'int32', b: array('int16', 10) }),
);

const short = fc.integer({ min: 1, max: 5 });
const long = fc.constantFrom(16, 33, 64, 70);
export const shapes = fc.oneof(
  fc.array(short, { maxLength: 5 }),
  fc.tuple(long, long),
  fc.tuple(long, fc.integer({ min: 1, max: 3 }), long),
);

/** A dtype, and two layouts of one shape. */
export const pairs = fc.record({
  dtype: dtypes,
  layouts: shapes.chain((shape) => fc.tuple(carvings(shape), carvings(shape))),
});

/** A carved view of host bytes that have no short period. */
export function onHost({ extents, carve }, dtype, seed) {
  const { itemSize } = StridedMemoryView.from(new Uint8Array(0), { dtype });
  const length = extents.reduce((bytes, extent) => bytes * extent, itemSize);
  const bytes = pattern(length, seed);
  const whole = StridedMemoryView.from(bytes, { dtype, shape: extents });
  return { bytes, whole, view: carve(whole) };
}

/** The same on a device. `bytes` is what it held at first. */
export function onDevice(stream, carving, dtype, seed) {
  const host = onHost(carving, dtype, seed);
  const whole = stream.uploadSync(host.whole);
  return { bytes: host.bytes, whole, view: carving.carve(whole) };
}
