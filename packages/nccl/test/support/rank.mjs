// One rank of ranks.ts, as a process or as a worker.
import { once } from 'node:events';
import { existsSync, writeFileSync, writeSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import * as core from '@cuda-ts/core';
import { Communicator } from '@cuda-ts/nccl';

const job = workerData ?? JSON.parse(process.env.TEST_RANK);
const { rank, size, id, folder, isFake } = job;
const fakes = isFake ? await import('../../../../test/fake-nccl/load.mjs') : {};
const device = core.Device.get();
const stream = device.createStream();

const given = {
  ...job,
  ...fakes,
  core,
  Communicator,
  device,
  stream,
  sleep,
  join: (options) => Communicator.join(device, { id, rank, size, timeout: 40_000, ...options }),
  ints: (...values) => stream.uploadSync(Int32Array.from(values)),
  read: async (array) => array && [...(await stream.download(array))],
  die: () => process.kill(process.pid, 'SIGKILL'),

  /** The error of an action or a promise, in a form that can be returned. */
  async errorOf(action) {
    try {
      await (typeof action === 'function' ? action() : action);
      return 'no error';
    } catch ({ code, message, ranks }) {
      return { code, message, ranks };
    }
  },

  /** Ranks tell each other how far they are by files, so that no test depends on a delay. */
  announce: (name) => writeFileSync(joinPath(folder, name), ''),
  async hear(...names) {
    while (!names.every((name) => existsSync(joinPath(folder, name)))) await sleep(5);
  },

  /** Runs the same body as another rank. */
  startWorker(changes) {
    const worker = new Worker(new URL(import.meta.url), { workerData: { ...job, ...changes } });
    return { worker, result: once(worker, 'message').then(([result]) => result) };
  },
};

// eslint-disable-next-line typescript/no-implied-eval
const result = await new Function(`return ${job.body}`)()(given);
if (isMainThread) {
  writeSync(1, `\n${JSON.stringify(result ?? null)}\n`);
  // Last, so that what the package does at exit is seen too.
  process.on('exit', () => {
    for (const violation of fakes.fake?.takeViolations() ?? []) writeSync(2, violation);
  });
} else {
  parentPort.postMessage(result);
}
