// Calls each library and closes all that it gets. As a worker, it does so for ever.
import { parentPort, workerData } from 'node:worker_threads';
import { Device } from '@cuda-ts/core';
import * as exported from '@cuda-ts/math';

const math = { ...exported };

export async function useEverything(stream) {
  const a = stream.zeros([3, 300, 300], 'float32');
  const close = (result) => (result.close ? result.close() : Object.values(result).forEach(close));
  await math.inverse(stream, a).then(close, () => undefined);
  stream.fill(a.reshape([3, -1]).slice({}, { step: 301 }), 2);
  const aborting = new AbortController();
  const aborted = math.svd(stream, a, { signal: aborting.signal }).then(close, () => undefined);
  setTimeout(() => aborting.abort(), 3);
  for (const name of ['cholesky', 'lu', 'qr', 'eigh', 'svd']) close(await math[name](stream, a));
  for (const name of ['solve', 'lstsq']) close(await math[name](stream, a, a));
  close(await math.solveTriangular(stream, a, a, { lower: true }));
  await aborted;

  const indices = Int32Array.of(1, 0);
  const triplets = {
    rows: indices,
    columns: indices,
    values: Float32Array.of(1, 2),
    shape: [300, 300],
  };
  const sparse = await math.SparseMatrix.fromTriplets(stream, triplets);
  await math.matmul.prepare(stream, a, a, { activation: 'gelu' });
  for (const left of [a, sparse]) close(math.matmul(stream, left, a, { activation: 'gelu' }));
  // A prime length has large tables.
  close(math.irfft(stream, a.slice(0, 0), { length: 1_000_003 }));
  close({ sparse, a });
}

if (workerData === 'for ever') {
  const stream = Device.get().createStream();
  for (;;) {
    await useEverything(stream);
    parentPort.postMessage('done');
  }
}
