// Lends parts of one GPU array to worker threads, which compute on it in place.
//
// Threads share the GPU's context, so `share` and `import` move no data: a description of the
// memory is all that is posted. The kernel is compiled once, and goes along in serialized form.
// The main thread owns the array, so nothing large is lost if a worker dies.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Device, Program } from '@cuda-ts/core';
import type { Job } from './worker.js';

const source = `
  // Replaces each number with the count of Collatz steps that take it to 1.
  __global__ void countSteps(unsigned* numbers, size_t n) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i >= n) return;
    unsigned steps = 0;
    for (unsigned long long x = numbers[i]; x > 1; ++steps) x = x % 2 ? 3 * x + 1 : x / 2;
    numbers[i] = steps;
  }`;

const [n, workers] = [30_011, 3];
const numbers = new Uint32Array(n).map((_, i) => i + 1);

const code = (await new Program(source).compile()).serialize();
using stream = Device.get().createStream();
using array = await stream.upload(numbers);

async function runWorker(index: number): Promise<void> {
  const [start, stop] = [index, index + 1].map((edge) => Math.floor((edge * n) / workers));
  const part = await stream.share(array.slice({ start, stop }), { processes: false });
  const workerData: Job = { code, part };
  // This rejects if the worker throws.
  await once(new Worker(new URL('worker.js', import.meta.url), { workerData }), 'exit');
}

await Promise.all(Array.from({ length: workers }, (_, index) => runWorker(index)));
const counts = await stream.download(array);

const expected = numbers.map((x) => {
  let steps = 0;
  for (; x > 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
  return steps;
});
const wrong = expected.findIndex((steps, i) => steps !== counts[i]);
assert(wrong < 0, `Mismatch: count ${wrong} is ${counts[wrong]}, not ${expected[wrong]}`);
console.log(`Checked ${n} Collatz counts from ${workers} workers: all equal the CPU's.`);
