import { setImmediate } from 'node:timers/promises';
import type { DeviceData } from '@cuda-ts/core';
import { type Cases, serve, timed } from '../serve.js';
import { type Copier, requestSize, transferCases } from '../transfer-cases.js';
import { code, count, help, stream } from './gpu.js';

const sizes = process.argv.slice(2).map((bytes) => Number(bytes) / 4);
const side = 8192;
const all = stream.empty(Math.max(...sizes), 'uint32');
const matrix = all.slice({ stop: side * side }).reshape([side, side]);
const transposed = stream.empty([side, side], 'uint32');
const increment = code.getKernel('increment');
await stream.loadCopyKernels();

async function answer(input: Uint32Array): Promise<Uint32Array> {
  const data = await stream.upload(input);
  try {
    stream.launch(increment, { grid: requestSize / 256, block: 256 }, data);
    return await stream.download(data);
  } finally {
    data.close();
  }
}

let stall = 0;

/** Runs `work` beside a task that wants every turn of the event loop, and notes its longest wait. */
async function observed<T>(work: () => Promise<T>): Promise<T> {
  let [last, isOver] = [performance.now(), false];
  const lap = (): void => {
    const now = performance.now();
    [last, stall] = [now, Math.max(stall, now - last)];
  };
  const watch = async (): Promise<void> => {
    await setImmediate();
    if (isOver) return;
    lap();
    void watch();
  };
  stall = 0;
  void watch();
  const result = await work();
  lap();
  isOver = true;
  return result;
}

const copier: Copier<DeviceData> = {
  data: (size) => all.slice({ stop: size }),
  upload: (calls, from, into) =>
    observed(async () => {
      for (let i = 0; i < calls; i++) await stream.upload(from, { into });
    }),
  download: (calls, from, into) =>
    observed(async () => {
      for (let i = 0; i < calls; i++) await stream.download(from, { into });
    }),
  request: (inputs) => observed(() => Promise.all(inputs.map(answer))),
  help,
  count,
};
const copies = transferCases(copier, sizes);
const blockingCopies = transferCases(
  {
    ...copier,
    upload(calls, from, into) {
      for (let i = 0; i < calls; i++) stream.uploadSync(from, { into });
    },
  },
  [256],
);

const withStall =
  (batch: Cases[string]): Cases[string] =>
  async (calls) => ({ ...(await batch(calls)), stall });

let stamp = 0;

function transposing(wait: () => unknown): Cases[string] {
  return (calls) => {
    help('fill', matrix, side * side, ++stamp);
    stream.sync();
    return timed(
      () => {
        for (let i = 0; i < calls; i++) stream.copy(matrix.permute([1, 0]), transposed);
        return wait();
      },
      () => {
        help('checkTransposed', transposed, side, stamp);
        return calls * count();
      },
    )(calls);
  };
}

await serve({
  ...Object.fromEntries(Object.entries(copies).map(([name, batch]) => [name, withStall(batch)])),
  upload1024Sync: blockingCopies.upload1024 as Cases[string],
  transpose: transposing(() => stream.done()),
  transposeSync: transposing(() => stream.sync()),
});
