// An abort rejects while the library is still blocked, and all is released once that returns.
import { Device } from '@cuda-ts/core';
import { cholesky, clearPlans, matmul, SparseMatrix } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { isPending, rejectionOf } from '../../../../test/support.js';
import { newInput, queuing, titled, triplets, waiting } from './every-call.js';
import { arrivalOf, close, fake, fakeMath, takeQueued, watchForLeaks } from './machine.js';

const stream = Device.get().createStream();
const x = newInput(stream);
const sparse = await SparseMatrix.fromTriplets(stream, triplets());

function starting(title) {
  const [waits] = titled(waiting, title);
  if (waits) return (options) => waits.start(stream, x, options).then(close);
  const [{ call, args }] = titled(queuing, title);
  return (options) => call.prepare(stream, ...args(x, sparse), options);
}

async function expectAbortOf(promise, controller) {
  controller.abort();
  expect(await rejectionOf(promise)).toBe(controller.signal.reason);
}

test.each([
  ['a product', 'cublasLtMatmulAlgoGetHeuristic'],
  ['a product', 'cublasLtMatmul'],
  ['a sparse product with a vector', 'cusparseSpMV'],
  ['fft', 'cufftXtMakePlanMany'],
  ['solve', 'cusolverDnXgetrf'],
  ['solve', 'cublasStrsm'],
  ['solve of a batch', 'cublasSgetrfBatched'],
  ['qr', 'cusolverDnSorgqr'],
  ['lstsq of a batch', 'cublasLtMatmul'],
  ['a polar svd', 'cusolverDnXgesvdp'],
])('%s is aborted in %s', async (title, name) => {
  const [start, controller] = [starting(title), new AbortController()];
  await start({});
  const expectNoLeak = await watchForLeaks();
  fakeMath.takeCalls();
  fakeMath.hold(name);
  const result = start({ signal: controller.signal });
  await arrivalOf(name);
  await expectAbortOf(result, controller);
  fakeMath.resume(name);
  await expectNoLeak();
  await start({});
});

test.each(['solve', 'a small solve', 'fromCsr'])(
  '%s is aborted while its input is not ready, and calls no routine',
  async (title) => {
    const [start, controller] = [starting(title), new AbortController()];
    await start({});
    const expectNoLeak = await watchForLeaks();
    takeQueued();
    {
      using _ = holding(stream);
      const result = start({ signal: controller.signal });
      expect(await isPending(result)).toBe(true);
      await expectAbortOf(result, controller);
    }
    await expectNoLeak();
    expect(takeQueued()).toEqual([]);
  },
);

test('a solver that is aborted in the queue for handles passes its turn on', async () => {
  const [start, controller] = [
    (options) => cholesky(stream, x.slice(0), options),
    new AbortController(),
  ];
  fakeMath.hold('cusolverDnXpotrf');
  const first = [1, 2, 3, 4].map(() => start());
  await arrivalOf('cusolverDnXpotrf', 4);
  const aborted = [1, 2, 3, 4].map(() => start({ signal: controller.signal }));
  const last = start();
  expect(await isPending(last)).toBe(true);
  await Promise.all(aborted.map((each) => expectAbortOf(each, controller)));
  fakeMath.resume('cusolverDnXpotrf');
  (await Promise.all([...first, last])).forEach(close);
  expect(takeQueued()).toHaveLength(1);
});

test('one of two that prepare the same plan is aborted, and the other gets it', async () => {
  const controller = new AbortController();
  clearPlans();
  fakeMath.hold('cublasLtMatmul');
  const aborted = matmul.prepare(stream, x, x, { signal: controller.signal });
  const other = matmul.prepare(stream, x, x);
  await arrivalOf('cublasLtMatmul');
  await expectAbortOf(aborted, controller);
  fakeMath.resume('cublasLtMatmul');
  await other;
  expect(fake.live('cublasLt operations')).toBe(1);
});
