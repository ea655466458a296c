// Links one compiled kernel with functions that are written later, and optimizes across them.
//
// The kernel only declares `activation`, and is compiled once, to LTO-IR. Each link supplies a
// definition and inlines it, as if both had been in one file. So a library can take its user's
// callback with neither a function pointer nor a second compile of its own source.
import assert from 'node:assert/strict';
import { Device, Linker, Program } from '@cuda-ts/core';

const source = `
  __device__ float activation(float x);

  __global__ void activate(float* values, size_t n) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < n) values[i] = activation(values[i]);
  }`;

const activations = [
  { expression: 'x / (1 + fabsf(x))', onCpu: (x: number) => x / (1 + Math.abs(x)) },
  { expression: 'x > 0 ? x * x : x / 8', onCpu: (x: number) => (x > 0 ? x * x : x / 8) },
];

const n = 10_007;
const inputs = new Float32Array(n).map((_, i) => 4 * Math.sin(i));
const library = await new Program(source).compile('ltoir');
using stream = Device.get().createStream();

async function activate(expression: string): Promise<Float32Array> {
  const definition = `__device__ float activation(float x) { return ${expression}; }`;
  const callback = await new Program(definition).compile('ltoir');
  using code = await new Linker([library, callback]).link();
  using values = await stream.upload(inputs);
  stream.launch(code.getKernel('activate'), { grid: Math.ceil(n / 256), block: 256 }, values, n);
  return await stream.download(values);
}

const runs = activations.map(async (each) => ({ ...each, got: await activate(each.expression) }));
for (const { expression, onCpu, got } of await Promise.all(runs)) {
  // Each expression rounds at most twice, by 2^-24 a time. This allows twice that.
  const wrong = inputs.findIndex(
    (x, i) => !(Math.abs((got[i] ?? NaN) - onCpu(x)) <= 2 ** -22 * Math.abs(onCpu(x))),
  );
  assert(wrong < 0, `Mismatch: ${expression} is ${got[wrong]} for x = ${inputs[wrong]}`);
}
console.log(`Checked ${runs.length} linked functions on ${n} values: all match the CPU's.`);
