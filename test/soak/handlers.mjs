// What the server does for each route. Each takes floats and gives floats, on a stream of its own.
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { filter, map, scan, sort } from '@cuda-ts/compute';
import { Device, Program } from '@cuda-ts/core';
import { loadNpy, saveNpy } from '@cuda-ts/core/files';
import { kernel } from '@cuda-ts/kernel';
import { irfft, matmul, rfft, solve, SparseMatrix } from '@cuda-ts/math';
import { Communicator } from '@cuda-ts/nccl';

export const device = Device.get();
export const { folder, id } = JSON.parse(process.env.TEST_SOAK);

const adding = (amount) => `
  __global__ void add(float* x, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) x[i] += ${amount};
  }`;
const addOne = (await new Program(adding(1)).compile()).getKernel('add');
const shift = await kernel(['const float32[]', 'int32', 'float32[]'], (gpu, x, by, y) => {
  const i = gpu.index;
  if (i < y.length) y[i] = x[i + by];
});
const comm = await Communicator.join(device, { id, rank: 0, size: 2 });

const over = ({ size }) => ({ grid: Math.ceil(size / 256), block: 256 });
const squareOf = (x) => x.reshape([Math.sqrt(x.size), Math.sqrt(x.size)]);
let files = 0;
let compiles = 0;

function shifted({ stream, own }, x, by) {
  const y = own(stream.empty(x.size - 1, 'float32'));
  stream.launch(shift, over(y), x, by, y);
  return y;
}

/** Each gets the uploaded array, and returns the one to download. `own` closes a thing afterwards. */
export const handlers = {
  launch({ stream }, x) {
    stream.launch(addOne, over(x), x, x.size);
    return x;
  },
  graph({ stream, own }, x) {
    const definition = own(stream.capture((c) => void c.launch(addOne, over(x), x, x.size)));
    const graph = own(definition.instantiate());
    for (let i = 0; i < 3; i++) graph.launch(stream);
    return x;
  },
  async compile({ stream, own, signal }, x) {
    const program = new Program(adding(`${++compiles} - ${compiles - 2}`));
    const code = own(await program.compile('cubin', { signal, cache: false }));
    await code.load(device, { signal });
    stream.launch(code.getKernel('add'), over(x), x, x.size);
    return x;
  },
  async file({ stream, own, signal }, x) {
    const path = join(folder, `${++files}.npy`);
    try {
      await saveNpy(stream, path, x, { signal });
      return own(await loadNpy(stream, path, { signal }));
    } finally {
      await rm(path, { force: true });
    }
  },
  shift: (request, x) => shifted(request, x, 1),
  overrun: (request, x) => shifted(request, x, 2),
  sort: ({ stream, own }, x) => own(sort(stream, x)),
  scan: ({ stream, own }, x) => own(scan(stream, own(map(stream, [x], (v) => Math.abs(v) % 2)))),
  filter: async ({ stream, own, signal }, x) =>
    own(await filter(stream, x, (v) => v > 0, { signal })),
  matmul: ({ stream, own }, x) => own(matmul(stream, squareOf(x), squareOf(x).permute([1, 0]))),
  fft({ stream, own }, x) {
    const spectrum = own(rfft(stream, x));
    return own(irfft(stream, spectrum, { length: x.size }));
  },
  solve: async ({ stream, own, signal }, x) =>
    own(await solve(stream, squareOf(x), squareOf(x).permute([1, 0]).slice(0), { signal })),
  async sparse({ stream, own, signal }, x) {
    const rows = Int32Array.from({ length: x.size }, (_, i) => i);
    const entries = { rows, columns: rows.toReversed(), values: x, shape: [x.size, x.size] };
    return own(
      matmul(stream, own(await SparseMatrix.fromTriplets(stream, entries, { signal })), x),
    );
  },
  allReduce({ stream }, x) {
    process.send({ reduce: x.size });
    return comm.allReduce(stream, x);
  },
  async worker({ stream, own, signal }, x) {
    const workerData = await stream.share(x, { processes: false, signal });
    const worker = new Worker(new URL('worker.mjs', import.meta.url), { workerData });
    const ended = new Promise((resolve) => worker.on('exit', resolve));
    // `once` gives the request those errors that come before the result.
    worker.on('error', () => undefined);
    try {
      await once(worker, 'message', { signal });
      const ending = ['share', 'throw', 'exit', 'be terminated'][x.size % 4];
      worker.postMessage(ending);
      const [shared] = ending === 'share' ? await once(worker, 'message') : [];
      if (ending !== 'be terminated') await ended;
      return shared ? own(stream.import(shared)) : x;
    } finally {
      await worker.terminate();
    }
  },
};
