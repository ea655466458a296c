import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { fake, fakeMath, until } from './machine.js';

const objects = () =>
  Object.entries(fake.tallies()).filter(([name, count]) => /^cu[a-z]+/i.test(name) && count !== 0);

function start(workerData) {
  const worker = new Worker(new URL('worker.mjs', import.meta.url), { workerData, execArgv: [] });
  return { worker, isReady: once(worker, 'message') };
}

test('a terminated worker leaves no object, and destroys none under its queued work', async () => {
  const { worker, isReady } = start('idle');
  const [stream] = await isReady;
  const kinds = [
    'cublas handles',
    'cublasLt layouts',
    'cufft plans',
    'cusolver params',
    'cusparse handles',
  ];
  expect(objects().map(([name]) => name)).toEqual(expect.arrayContaining(kinds));
  const { runs } = fakeMath.takeCalls().findLast(({ name }) => name === 'cufftXtExec');
  await worker.terminate();
  expect([runs(), fake.live('cufft plans')]).toEqual([0, 1]);
  fake.resume(stream);
  await until(() => expect(objects()).toEqual([]));
});

test('nor does one that is terminated in the middle of calls', async () => {
  const names = [
    'cublasLtMatmulAlgoGetHeuristic',
    'cufftCreate',
    'cusolverDnXgetrf',
    'cusparseSpMV',
  ];
  const { worker, isReady } = start('busy');
  for (const name of names) fakeMath.hold(name);
  await isReady;
  const seen = [];
  await until(() => {
    seen.push(...fakeMath.takeCalls().map(({ name }) => name));
    expect(seen).toEqual(expect.arrayContaining(names));
  });
  // A worker's end waits for its calls.
  const ended = worker.terminate();
  await setTimeout(50);
  fakeMath.reset();
  await ended;
  await until(() => expect(objects()).toEqual([]));
});
