// Makes objects of every library, and then waits to be terminated.
import { parentPort, workerData } from 'node:worker_threads';
import { Device } from '@cuda-ts/core';
import { fft, matmul, solve, SparseMatrix } from '@cuda-ts/math';
import '../../../../test/fake-driver/declare-kernels.mjs';
import { fake } from '../../../../test/fake-math/load.mjs';

const stream = Device.get().createStream();
const batch = stream.zeros([2, 2, 2], 'float32');
const [a, signal] = [batch.slice(0), batch.reinterpret('complex64')];
const largeBatch = stream.zeros([2, 40, 40], 'float32');
const large = largeBatch.slice(0);
const indices = Int32Array.of(0, 1);
const triplets = { rows: indices, columns: indices, values: a.slice(0), shape: [2, 2] };
const sparse = await SparseMatrix.fromTriplets(stream, triplets);

const calls = Promise.all([
  matmul.prepare(stream, large, large),
  matmul.prepare(stream, sparse.transpose(), a.slice(0)),
  fft.prepare(stream, signal),
  solve(stream, large, large),
  solve(stream, largeBatch, large),
]);
if (workerData === 'idle') {
  await calls;
  fake.hold(stream.handle);
  fft(stream, signal);
}
parentPort.postMessage(stream.handle);
setInterval(() => undefined, 1000);
