import { setImmediate } from 'node:timers/promises';
import { filter, nonzeroSync, Random, reduceByKey, unique } from '@cuda-ts/compute';
import { DeviceMemoryResource } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../../test/gpu.js';
import { everyCall } from '../../support/every-call.js';
import { testStream, Trial } from '../../support/trial.js';

const MiB = 2 ** 20;

async function measure() {
  const { device } = testStream();
  await device.done();
  // Core keeps freed blocks until the event loop turns.
  await setImmediate();
  await device.done();
  const pool = new DeviceMemoryResource(device);
  pool.trim();
  return { used: pool.attributes.used, taken: -device.memoryInfo().free };
}

async function runAll(work) {
  for (const { make } of [...everyCall(100), ...everyCall(70_001)]) {
    using trial = new Trial(testStream(), make());
    work(trial);
    await trial.results();
  }
}

async function runTheRest() {
  const [stream, random] = [testStream(), new Random(1)];
  using x = random.uniform(stream, 10 ** 6, 'float32');
  const { keys, values } = await reduceByKey(stream, x, x);
  const found = [
    await filter(stream, x, (a) => a > 0),
    nonzeroSync(stream, x),
    await unique(stream, x),
  ];
  for (const array of [keys, values, ...found]) array.close();
}

function inGraph(trial) {
  using definition = trial.stream.capture((builder) => void trial.start(builder));
  using graph = definition.instantiate();
  graph.launch(trial.stream);
}

describeOnGpu('no memory is left behind', () => {
  test.for([
    ['on a stream', () => runAll((trial) => trial.start())],
    ['by graphs', () => runAll(inGraph)],
    ['by the functions that wait', runTheRest],
  ])('%s', { timeout: 180_000 }, async ([, scenario]) => {
    // The pool is compared with its state before any call, the device only once code is loaded.
    const first = await measure();
    await scenario();
    const loaded = await measure();
    for (let i = 0; i < 2; i++) await scenario();
    const last = await measure();
    expect(last.used - first.used).toBe(0);
    // The driver takes memory for itself 2 MiB at a time.
    expect(last.taken - loaded.taken).toBeLessThanOrEqual(4 * MiB);
  });
});
