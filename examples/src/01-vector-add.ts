// Adds two vectors: compile, upload, launch, download.
//
// Each thread adds one pair. The grid is rounded up to whole blocks, so the last threads must do
// nothing. The plain number `n` arrives as a size_t, because the compiler reported the signature.
import assert from 'node:assert/strict';
import { Device, Program } from '@cuda-ts/core';

const source = `
  __global__ void add(const float* a, const float* b, float* sum, size_t n) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
  }`;

const n = 1_000_003;
const a = new Float32Array(n).map((_, i) => Math.sin(i));
const b = new Float32Array(n).map((_, i) => Math.cos(i));

using code = await new Program(source).compile();
using stream = Device.get().createStream();
using aOnGpu = await stream.upload(a);
using bOnGpu = await stream.upload(b);
using sumOnGpu = stream.empty(n, 'float32');

const block = 256;
const grid = Math.ceil(n / block);
stream.launch(code.getKernel('add'), { grid, block }, aOnGpu, bOnGpu, sumOnGpu, n);
const sum = await stream.download(sumOnGpu);

// IEEE 754 leaves one right answer for an addition, so there is no tolerance.
const expected = a.map((value, i) => value + (b[i] ?? NaN));
const wrong = expected.findIndex((value, i) => value !== sum[i]);
assert(wrong < 0, `Mismatch: sum ${wrong} is ${sum[wrong]}, and ${expected[wrong]} on the CPU`);
console.log(`Checked ${n} sums: all equal the CPU's.`);
