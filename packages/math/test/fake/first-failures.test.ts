// The making of handles, which a process does once and `failEachCall` therefore does not see.
import { Device } from '@cuda-ts/core';
import { matmul, solve, SparseMatrix } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { rejectionOf } from '../../../../test/support.js';
import { newInput, triplets } from './every-call.js';
import { fake, until } from './machine.js';

const stream = Device.get().createStream();
const x = newInput(stream);
const large = stream.zeros([2, 40, 40], 'float32');
const status = 999;
const ofSolver = ['', 'Params', 'SyevjInfo', 'GesvdjInfo'].map((kind) => `cusolverDnCreate${kind}`);

const countsOf = (prefix) =>
  Object.entries(fake.tallies()).flatMap(([name, count]) => (name.startsWith(prefix) ? count : []));

test.each([
  ['cublasLt handles', ['cublasLtCreate'], [1], () => matmul.prepare(stream, x, x)],
  ['cublas handles', ['cublasCreate'], [1], () => solve(stream, large, large)],
  [
    'cusparse handles',
    ['cusparseCreate'],
    [1],
    () => SparseMatrix.fromTriplets(stream, triplets()),
  ],
  ['cusolver objects', ofSolver, [1, 1, 1, 1], () => solve(stream, large.slice(0), large)],
])('%s that cannot be made are made by the next call, once', async (what, calls, counts, start) => {
  for (const call of calls) {
    fake.fail(call, status);
    expect(await rejectionOf(start())).toMatchObject({ call, status });
  }
  await start();
  await until(() => expect(countsOf(what.replace('objects', ''))).toEqual(counts));
});
