// Six kernels in TypeScript: saxpy, a sum, a matrix product, a stencil, n-body and Mandelbrot.
//
// Each is in a file of its own. Give a file name to save the Mandelbrot picture as a PNG.
import assert from 'node:assert/strict';
import { Device, type LaunchConfig } from '@cuda-ts/core';
import { compileDiffuse, compileSimpleDiffuse } from './diffuse.js';
import { Body, compileGravity, softening } from './gravity.js';
import { compileMandelbrot } from './mandelbrot.js';
import { compileMultiply } from './multiply.js';
import { savePicture } from './picture.js';
import { compileSaxpy } from './saxpy.js';
import { compileSum } from './sum.js';

const [saxpy, sum, multiply, simpleDiffuse, diffuse, gravity, mandelbrot] = await Promise.all([
  compileSaxpy(),
  compileSum(),
  compileMultiply(),
  compileSimpleDiffuse(),
  compileDiffuse(),
  compileGravity({ precision: 'float32' }),
  compileMandelbrot(),
]);
using stream = Device.get().createStream();

const waves = (length: number, pace: number): Float32Array =>
  new Float32Array(length).map((_, i) => 2 + Math.sin(pace * i));
const total = (length: number, term: (i: number) => number): number =>
  Array.from({ length }, (_, i) => term(i)).reduce((a, b) => a + b);
const tiles = (rows: number, columns: number, side: number): LaunchConfig => ({
  grid: [Math.ceil(columns / side), Math.ceil(rows / side)],
  block: [side, side],
});

/** With no tolerance, the GPU has to give the very float that JavaScript would store. */
function check(
  what: string,
  values: Float32Array,
  expected: (i: number) => number,
  tolerance = 0,
): void {
  values.forEach((value, i) => {
    const isClose = Math.abs(value - Math.fround(expected(i))) <= tolerance;
    assert(isClose, `Mismatch: ${what}[${i}] is ${value}, and ${expected(i)} on the CPU`);
  });
}

async function runSaxpy(n: number): Promise<void> {
  const [x, y] = [waves(n, 1), waves(n, 3)];
  using xs = await stream.upload(x);
  using ys = await stream.upload(y);
  stream.launch(saxpy, { grid: Math.ceil(n / 256), block: 256 }, 1.5, xs, ys);
  check('saxpy', await stream.download(ys), (i) => y[i] + 1.5 * x[i]);
}

async function runSum(n: number): Promise<void> {
  const x = waves(n, 1);
  using xs = await stream.upload(x);
  using result = stream.zeros(1, 'float32');
  stream.launch(sum, { grid: 16, block: 256 }, xs, result);
  check('sum', await stream.download(result), () => total(n, (i) => x[i]), 0.5);
}

async function runMultiply(rows: number, depth: number, columns: number): Promise<void> {
  const [a, b] = [waves(rows * depth, 1), waves(columns * depth, 3)];
  using left = await stream.upload(a);
  using right = await stream.upload(b);
  using c = stream.zeros([rows, columns], 'float32');
  // An array can have any strides, so a transposed one needs no copy.
  const transposed = right.reshape([columns, depth]).permute([1, 0]);
  stream.launch(multiply, tiles(rows, columns, 32), left.reshape([rows, depth]), transposed, c);
  check('product', await stream.download(c), (i) =>
    total(depth, (k) => a[Math.floor(i / columns) * depth + k] * b[(i % columns) * depth + k]),
  );
}

async function runDiffuse(step: typeof diffuse, config: LaunchConfig, side: number): Promise<void> {
  const h = waves(side * side, 1);
  using heat = await stream.upload(h);
  using next = stream.copy(heat);
  const shape = [side, side];
  stream.launch(step, config, heat.reshape(shape), next.reshape(shape));
  check('heat', await stream.download(next), (i) => {
    const isBorder = [Math.floor(i / side), i % side].some((each) => each % (side - 1) === 0);
    return isBorder ? h[i] : 0.5 * h[i] + 0.125 * (h[i - side] + h[i + side] + h[i - 1] + h[i + 1]);
  });
}

async function runGravity(n: number): Promise<void> {
  const p = waves(4 * n, 1).map((value, i) => (i % 4 === 3 ? 1 / n : value * Math.cos(i * i)));
  using bodies = stream.empty(n, Body);
  using accelerations = stream.zeros(n, 'float32x3');
  await stream.upload(new Uint8Array(p.buffer), { into: bodies.buffer });
  stream.launch(gravity, { grid: Math.ceil(n / 256), block: 256 }, bodies, accelerations);
  const pull = (i: number, j: number, axis: number): number => {
    const d = [0, 1, 2].map((each) => p[4 * j + each] - p[4 * i + each]);
    return (p[4 * j + 3] * d[axis]) / (Math.hypot(...d) ** 2 + softening) ** 1.5;
  };
  const result = new Float32Array((await stream.download(accelerations.buffer)).buffer);
  check('acceleration', result, (k) => total(n, (j) => pull(Math.floor(k / 3), j, k % 3)), 1e-4);
}

async function runMandelbrot(
  height: number,
  width: number,
  file: string | undefined,
): Promise<void> {
  const view = { left: -2.25, top: -1.125, pixelSize: 1 / 256, limit: 300 };
  using counts = stream.zeros([height, width], 'int32');
  stream.launch(mandelbrot, tiles(height, width, 16), view, counts);
  const all = await stream.download(counts);
  // JavaScript has no fma. Over a few steps, its other rounding cannot change a count.
  for (let i = 0; i < all.length; i += 97) {
    const cx = view.left + (i % width) * view.pixelSize;
    const cy = view.top + Math.floor(i / width) * view.pixelSize;
    let [x, y, steps] = [0, 0, 0];
    for (; steps < 20 && x * x + y * y <= 4; steps++) [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
    assert(
      Math.min(all[i], 20) === steps,
      `Mismatch: pixel ${i} is ${all[i]}, and ${steps} on the CPU`,
    );
  }
  if (file) await savePicture(stream, counts, view.limit, file);
}

await runSaxpy(100_003);
await runSum(100_003);
await runMultiply(70, 100, 50);
await runDiffuse(simpleDiffuse, tiles(101, 101, 16), 101);
await runDiffuse(diffuse, { grid: [1, Math.ceil(101 / 4)], block: 128 }, 101);
await runGravity(300);
await runMandelbrot(576, 832, process.argv[2]);
console.log('Checked six kernels: all match the CPU.');
