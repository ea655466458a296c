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
const middle = (x, side = 16) =>
  x.slice({ start: 1, stop: 1 + side }, { start: 3, stop: 3 + side });
const heads = () => floats(2, 40, 3, 36).permute([0, 2, 1, 3]);
const takeCopies = () => takeWork().filter((call) => !call.includes('Alloc'));

test.each([
  ['transposed operands', matmul, [transposed(floats(50, 3)), transposed(floats(7, 50))]],
  ['sliced operands', matmul, [middle(floats(50, 53), 40), middle(floats(52, 57), 40)]],
  ['every other row', matmul, [floats(8, 40).slice({ step: 2 }), floats(40, 4)]],
  ['a column as a vector', matmul, [floats(3, 40), floats(40, 5).slice({}, 2)]],
  ['a broadcast batch', matmul, [floats(3, 40).broadcastTo([6, 3, 40]), floats(6, 40, 5)]],
  ['batches that broadcast', matmul, [floats(2, 1, 3, 40), floats(5, 40, 3)]],
  ['permuted heads', matmul, [heads(), heads().permute([0, 1, 3, 2])]],
  ['heads for a result', matmul, [floats(2, 3, 40, 40), heads()], { into: heads() }],
  [
    'a transposed result',
    matmul,
    [floats(3, 40), floats(40, 5)],
    { into: transposed(floats(5, 3)) },
  ],
  [
    'a bias and an activation',
    matmul,
    [floats(3, 40), floats(40, 8)],
    { bias: floats(8), activation: 'relu' },
  ],
  ['a sparse matrix and a slice', matmul, [sparse, middle(floats(20, 23))]],
  ['a transposed sparse matrix', matmul, [transposed(floats(16, 3)), sparse.transpose()]],
  ['the columns of a signal', fft, [complex(8, 5)], { axes: [0] }],
  ['a slice of an image', fft, [middle(complex(20, 23))], { axes: [0, 1] }],
  ['a signal that is cut', rfft, [floats(3, 16)], { length: 10 }],
])('nothing is copied for %s', (_, call, operands, options) => {
  const result = call(stream, ...operands, options);
  expect(takeCopies()).toEqual([]);
  const views = [...operands.filter((each) => 'strides' in each), result];
  const expected = views.map((view) => stream.use(view, { strided: true }));
  expect(takeQueued()[0].addresses).toEqual(expect.arrayContaining(expected));
});

test.each([
  ['reversed rows', () => [floats(4, 40).slice({ step: -1 }), floats(40, 4)]],
  ['a stride along both axes', () => [floats(4, 80).slice({}, { step: 2 }), floats(40, 4)]],
])('a copy is made for %s', (_, operands) => {
  matmul(stream, ...operands());
  expect(takeCopies()).not.toEqual([]);
});

test.each([
  ['reversed rows', () => [floats(32, 32).slice({ step: -1 }), floats(32, 32)]],
  ['a large batch', () => [floats(10_000, 4, 4), floats(10_000, 4, 4)]],
  ['a large matrix and a vector', () => [floats(1024, 1024), floats(1024)]],
  ['a vector and weights', () => [floats(1, 1024), transposed(floats(1024, 1024))]],
  ['a sparse matrix and a vector', () => [sparse, floats(16, 3).slice({}, 1)]],
  ['every option', () => [floats(3, 4), floats(4), { bias: floats(1), activation: 'gelu' }]],
])('a product is one launch and no call of a library, with %s', (_, args) => {
  matmul(stream, ...args());
  expect([takeCopies(), takeQueued()]).toEqual([[expect.stringContaining('Launch')], []]);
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
