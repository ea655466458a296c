// Multiplies matrices tile by tile, through shared memory.
//
// A block computes one tile of C. Its threads load a tile of A and one of B together, so each value
// that comes from global memory is used TILE times. Tiles that hang over an edge are padded with
// zeros. The tile's size is written once, and reaches the kernel as a macro.
import assert from 'node:assert/strict';
import { Device, Program } from '@cuda-ts/core';

const source = `
  // C (m x n) = A (m x k) B (k x n), each stored by rows.
  __global__ void multiply(const float* a, const float* b, float* c, int m, int k, int n) {
    __shared__ float tileOfA[TILE][TILE], tileOfB[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    // A thread outside C cannot leave early: the others need what it loads.
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
      tileOfA[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
      tileOfB[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
      __syncthreads();  // The tiles are whole.
      for (int i = 0; i < TILE; ++i) sum += tileOfA[y][i] * tileOfB[i][x];
      __syncthreads();  // They may be overwritten.
    }
    if (row < m && column < n) c[row * n + column] = sum;
  }`;

const tile = 16;
const [m, k, n] = [301, 203, 157];
const a = new Float32Array(m * k).map((_, i) => Math.sin(i * i));
const b = new Float32Array(k * n).map((_, i) => Math.cos(i * i));

using code = await new Program(source, { defineMacro: { TILE: tile } }).compile();
using stream = Device.get().createStream();
using aOnGpu = await stream.upload(a);
using bOnGpu = await stream.upload(b);
using cOnGpu = stream.empty([m, n], 'float32');

const config = { grid: [Math.ceil(n / tile), Math.ceil(m / tile)], block: [tile, tile] };
stream.launch(code.getKernel('multiply'), config, aOnGpu, bOnGpu, cOnGpu, m, k, n);
const c = await stream.download(cOnGpu);

for (const [index, actual] of c.entries()) {
  const [row, column] = [Math.floor(index / n), index % n];
  let [expected, magnitude] = [0, 0];
  for (let i = 0; i < k; i++) {
    const term = (a[row * k + i] ?? NaN) * (b[i * n + column] ?? NaN);
    expected += term;
    magnitude += Math.abs(term);
  }
  // Each of the k steps rounds by at most 2^-24 of a sum that is no larger than `magnitude`.
  if (Math.abs(actual - expected) <= k * 2 ** -24 * magnitude) continue;
  assert.fail(`Mismatch: C[${row}][${column}] is ${actual}, and ${expected} on the CPU`);
}
console.log(`Checked a ${m} x ${k} by ${k} x ${n} product: all of it matches the CPU's.`);
