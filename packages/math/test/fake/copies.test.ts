// A view that the library can address goes to it as it is.
import { Device } from '@cuda-ts/core';
import { fft, matmul, rfft, SparseMatrix } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { triplets } from './every-call.js';
import { takeQueued, takeWork } from './machine.js';

const stream = Device.get().createStream();
const sparse = await SparseMatrix.fromTriplets(stream, triplets());
const floats = (...shape) => stream.empty(shape, 'float32');
const complex = (...shape) => stream.empty(shape, 'complex64');
const transposed = (x) => x.permute([1, 0]);
const middle = (x) => x.slice({ start: 1, stop: 9 }, { start: 3, stop: 11 });
const heads = () => floats(2, 8, 3, 4).permute([0, 2, 1, 3]);
const takeCopies = () => takeWork().filter((call) => !call.includes('Alloc'));

test.each([
  ['transposed operands', matmul, [transposed(floats(5, 3)), transposed(floats(7, 5))]],
  ['sliced operands', matmul, [middle(floats(10, 13)), middle(floats(12, 17))]],
  ['every other row', matmul, [floats(8, 4).slice({ step: 2 }), floats(4, 4)]],
  ['a column as a vector', matmul, [floats(3, 8), floats(8, 5).slice({}, 2)]],
  ['a broadcast batch', matmul, [floats(3, 4).broadcastTo([6, 3, 4]), floats(6, 4, 5)]],
  ['batches that broadcast', matmul, [floats(2, 1, 3, 4), floats(5, 4, 3)]],
  ['permuted heads', matmul, [heads(), heads().permute([0, 1, 3, 2])]],
  ['heads for a result', matmul, [floats(2, 3, 8, 8), heads()], { into: heads() }],
  ['a transposed result', matmul, [floats(3, 4), floats(4, 5)], { into: transposed(floats(5, 3)) }],
  [
    'a bias and an activation',
    matmul,
    [floats(3, 4), floats(4, 8)],
    { bias: floats(8), activation: 'relu' },
  ],
  ['a sparse matrix and a slice', matmul, [sparse, middle(floats(10, 13))]],
  ['a transposed sparse matrix', matmul, [transposed(floats(8, 3)), sparse.transpose()]],
  ['the columns of a signal', fft, [complex(8, 5)], { axes: [0] }],
  ['a slice of an image', fft, [middle(complex(10, 13))], { axes: [0, 1] }],
  ['a signal that is cut', rfft, [floats(3, 16)], { length: 10 }],
])('nothing is copied for %s', (_, call, operands, options) => {
  const result = call(stream, ...operands, options);
  expect(takeCopies()).toEqual([]);
  const views = [...operands.filter((each) => 'strides' in each), result];
  const expected = views.map((view) => stream.use(view, { strided: true }));
  expect(takeQueued()[0].addresses).toEqual(expect.arrayContaining(expected));
});

test.each([
  ['reversed rows', () => [floats(4, 4).slice({ step: -1 }), floats(4, 4)]],
  ['a stride along both axes', () => [floats(4, 8).slice({}, { step: 2 }), floats(4, 4)]],
])('a copy is made for %s', (_, operands) => {
  matmul(stream, ...operands());
  expect(takeCopies()).not.toEqual([]);
});

test('the library does not write a product over its operand', () => {
  const a = floats(4, 4);
  expect(matmul(stream, a, a, { into: a })).toBe(a);
  const [
    {
      addresses: [left, right, ...outputs],
    },
  ] = takeQueued();
  expect(left).toBe(right);
  expect(outputs).not.toContain(left);
});
