import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { DeviceMemoryResource } from '@cuda-ts/core';
import { clearPlans } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { describeWithMath } from '../../../../../test/gpu.js';
import { testStream } from '../../support/numpy.js';
import { useEverything } from '../../support/use-everything.mjs';

const MiB = 2 ** 20;

async function measure() {
  const { device } = testStream();
  await device.done();
  // Plans and ended workers' handles are destroyed in the background.
  await setTimeout(300);
  await device.done();
  const pool = new DeviceMemoryResource(device);
  pool.trim();
  return { used: pool.attributes.used, taken: -device.memoryInfo().free };
}

async function inThisThread() {
  await useEverything(testStream());
  clearPlans();
}

/** It is ended in its second round, at a different point each time. */
async function inWorker(round) {
  const worker = new Worker(new URL('../../support/use-everything.mjs', import.meta.url), {
    workerData: 'for ever',
  });
  await once(worker, 'message');
  await setTimeout(17 * round);
  await worker.terminate();
}

describeWithMath('no memory is left behind', () => {
  test.for([
    ['by calls that succeed, fail or are aborted', inThisThread],
    ['by workers that are terminated', inWorker],
  ])('%s', async ([, scenario]) => {
    const first = await measure();
    for (let round = 0; round < 2; round++) await scenario(round);
    const loaded = await measure();
    for (let round = 2; round < 7; round++) await scenario(round);
    await expect.poll(async () => (await measure()).used - first.used, { timeout: 10_000 }).toBe(0);
    // The driver takes memory for itself 2 MiB at a time.
    await expect
      .poll(async () => (await measure()).taken - loaded.taken, { timeout: 10_000 })
      .toBeLessThanOrEqual(4 * MiB);
  });
});
