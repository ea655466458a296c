import { StridedMemoryView } from '@cuda-ts/core';
import * as arrow from 'apache-arrow';
import ndarray from 'ndarray';
import { expect, test } from 'vitest';
import { counting, nested } from './views/elements.js';

test('an ndarray keeps its layout and shares its memory', () => {
  const array = ndarray(counting(24), [2, 3, 4]).transpose(2, 0, 1).lo(1, 0, 1).step(-2, 1, 1);
  const view = StridedMemoryView.from(array);
  expect(view).toMatchObject({ dtype: 'int32', shape: array.shape, strides: array.stride });
  expect(view.get(1, 1, 0)).toBe(array.get(1, 1, 0));
  view.set(-1, 0, 1, 1);
  expect(array.get(0, 1, 1)).toBe(-1);
  expect(StridedMemoryView.from(array.pick(0, 1, 1)).get()).toBe(-1);
  expect(StridedMemoryView.from(array.hi(0, 1, 1).step(-1, 1, 1)).size).toBe(0);
  expect(StridedMemoryView.from(array, { dtype: 'uint32' }).get(0, 1, 1)).toBe(2 ** 32 - 1);
});

test('an Arrow column shares its memory, also when sliced or read from a file', () => {
  const values = Float64Array.of(1, 2, 3, 4, 5);
  const view = StridedMemoryView.from(arrow.makeVector(values).slice(1, 4));
  view.set(-3, 1);
  expect([nested(view), values[2]]).toEqual([[2, -3, 4], -3]);

  const table = arrow.tableFromArrays({
    id: BigInt64Array.of(7n, 8n, 9n),
    n: Int8Array.of(1, 2, 3),
  });
  const read = arrow.tableFromIPC(arrow.tableToIPC(table)).slice(1);
  expect(nested(StridedMemoryView.from(read.getChild('id')))).toEqual([8n, 9n]);
  expect(nested(StridedMemoryView.from(read.getChild('n').data[0]))).toEqual([2, 3]);
});

test("Arrow's halves, times and fixed-size lists are understood", () => {
  const view = (values, type) =>
    StridedMemoryView.from(arrow.vectorFromArray(values, type).slice(1));
  expect(nested(view([1, 0.5, -2], new arrow.Float16()))).toEqual([0.5, -2]);
  expect(nested(view([1, 2000], new arrow.TimestampMillisecond()))).toEqual([2000n]);
  const pairs = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Float32()));
  const rows = [1, 2, 3].map((i) => [i, -i]);
  expect(nested(view(rows, pairs))).toEqual(rows.slice(1));
  expect(nested(view([null, 4], new arrow.Int32()))).toEqual([4]);
});

const column = arrow.makeVector(counting(2));

test.each([
  [arrow.vectorFromArray([1, null], new arrow.Int32()), 'nullCount must be 0'],
  [arrow.vectorFromArray([true]), 'must be of numbers'],
  [arrow.vectorFromArray(['a']), 'must be of numbers'],
  [column.concat(column), 'View each of column.data'],
  [ndarray([1, 2]), 'source.data must be a typed array'],
  [ndarray(counting(4), [2, 3]), 'from byte 0 to 24 of 16'],
])('source %# is refused', (source, message) => {
  expect(() => StridedMemoryView.from(source)).toThrow(message);
});
