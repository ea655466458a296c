import { inspect } from 'node:util';
import { Device } from '@cuda-ts/core';
import { matmul, SparseMatrix } from '@cuda-ts/math';
import { describe, expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { rejectionOf, thrownBy } from '../../../../test/support.js';
import { compressedRows, newInput, triplets } from './every-call.js';
import { fakeMath, namesOf, takeQueued, takeWork, watchForLeaks } from './machine.js';

const stream = Device.get().createStream();
const x = newInput(stream);
const sparse = await SparseMatrix.fromTriplets(stream, triplets());
const closed = await SparseMatrix.fromTriplets(stream, triplets());
const closedTranspose = closed.transpose();
closed.close();

describe('a sparse product refuses, and queues nothing for,', () => {
  const many = x.slice(0, 0).broadcastTo([2 ** 16, 2 ** 16, 16]);
  test.each([
    ['two sparse matrices', [sparse, sparse], 'toDense()'],
    ['a closed matrix', [closed, x], 'closed'],
    ['the transpose of a closed matrix', [x, closedTranspose], 'closed'],
    ['two dtypes', [sparse, x.reinterpret('float64')], 'of float32, as a is'],
    ['shapes that differ', [sparse, x.slice({}, { stop: 7 })], 'shape of b'],
    ['into of another shape', [sparse, x, { into: x.slice(0) }], 'shape of into'],
    ['2^31 vectors', [many, sparse], 'fewer than 2^31 vectors'],
  ])('%s', async (_, args, text) => {
    expect(() => matmul(stream, ...args)).toThrow(text);
    await expect(matmul.prepare(stream, ...args)).rejects.toThrow(text);
    expect([...takeWork(), ...fakeMath.takeCalls()]).toEqual([]);
  });
});

test('a closed matrix can only be printed, and closed again', () => {
  closed.close();
  expect(inspect(closed)).toBe('SparseMatrix<float32> [16, 16] (16 stored, closed)');
  expect(thrownBy(() => closed.transpose()).code).toBe('ERR_CLOSED');
  expect(thrownBy(() => closed.toDense(stream)).code).toBe('ERR_CLOSED');
});

test('toDense needs a stream', () => {
  expect(() => sparse.toDense()).toThrow('first argument of toDense');
});

test.each([
  ['fromTriplets', triplets(), 'narrow_indices', 'rows[3] must be from 0 to 15, but got 3'],
  ['fromTriplets', { ...triplets(), shape: [0, 8] }, 'narrow_indices', 'the matrix is empty'],
  ['fromCsr', compressedRows(), 'check_offsets', 'rowOffsets[3] must be part of a rise'],
])('%s names the index that its kernel finds wrong (%#)', async (name, data, kernel, text) => {
  const expectNoLeak = await watchForLeaks();
  fakeMath.setInfo(kernel, [3]);
  expect((await rejectionOf(SparseMatrix[name](stream, data))).message).toContain(text);
  expect(takeQueued()).toEqual([]);
  await expectNoLeak();
});

test('a matrix with a row that is much longer than the rest is left to cuSPARSE', async () => {
  fakeMath.setInfo('find_long_row', [3]);
  using uneven = await SparseMatrix.fromTriplets(stream, triplets());
  matmul(stream, uneven, x.slice(0, 0)).close();
  expect(namesOf(takeQueued())).toEqual(['cusparseSpMV']);
});

test('a matrix that is closed lasts until its product is over', async () => {
  const expectNoLeak = await watchForLeaks();
  const matrix = await SparseMatrix.fromCsr(stream, compressedRows());
  using held = holding(stream);
  matmul(stream, matrix, x.slice(0)).close();
  matrix.close();
  const product = takeQueued().at(-1);
  expect(product.runs()).toBe(0);
  held[Symbol.dispose]();
  await expectNoLeak();
  expect(product.runs()).toBe(1);
});
