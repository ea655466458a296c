// What the kernels are run on. V8 runs one thread after another, so those that cooperate have a reference.
import { kernels } from './kernels.js';

const range = (length, item = (i) => i) => Array.from({ length }, (_, i) => item(i));
const filled = (length, value = 0) => range(length, () => value);
const integers = range(100, (i) => ((i * 37) % 23) - 9);
const body = (i) => ({ position: [i, i * i, 1 / (i + 1)], speed: 0, mass: i % 3 });

const launches = {
  saxpy: { grid: 2, block: 4, args: [0.1, range(7), range(7, (i) => i / 3)] },
  mandelbrot: { block: 7, args: [20, range(6, () => filled(9))] },
  blur: { block: 8, args: [2, range(6, (i) => i * i), filled(6)] },
  search: {
    block: 12,
    args: [
      [
        [3, 1, -1, 5],
        [2, 9, 7, 0],
        [-2, 6, 4, 8],
      ],
      filled(12),
    ],
  },
  bodies: { block: 5, args: [{ dt: 0.1, softening: 0.01 }, range(5, body), range(5, body)] },
  dice: { block: 16, args: [2n ** 63n + 5n, range(16, () => 0n), range(16, () => false)] },
  branches: {
    block: 7,
    args: [
      [1, 2, 4],
      [
        [0.5, 8],
        [16, 0.25],
      ],
      filled(7),
    ],
  },
  reduce: {
    grid: 3,
    block: 64,
    args: [true, integers, [5]],
    reference({ index }, _, x, total) {
      if (index < x.length) total[0] += x[index] ** 2;
    },
  },
  scan: {
    grid: 3,
    block: 64,
    args: [integers, filled(100)],
    reference({ index, threadIdx }, x, sums) {
      if (index < x.length) sums[index] = x[index] + (threadIdx.x > 0 ? sums[index - 1] : 0);
    },
  },
  transpose: {
    block: 64,
    args: [range(64), filled(64)],
    reference({ index }, x, y) {
      y[index] =
        x[(index % 8) * 8 + (index >> 3)] + (index < 31 ? index + 1 : index === 31 ? 31 : 0);
    },
  },
  logging: {
    args: [[1, Infinity, 2, -Infinity], [0]],
    reference: (gpu, x, counts) => kernels.logging.body({ ...gpu, log() {} }, x, counts),
  },
};

/** `sources` are what one tool has made of the kernels. */
export function casesOf(tool, sources) {
  return sources.map(({ name, source }) => ({
    ...kernels[name],
    ...launches[name],
    name: `${name} after ${tool}`,
    source,
  }));
}
