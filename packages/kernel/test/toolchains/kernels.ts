// Kernels as people write them, with the shapes that build tools rewrite.
import { struct } from '@cuda-ts/core';
import {
  arrayOf,
  type KernelArray,
  type KernelFunction,
  type ParameterSpec,
  type ReadonlyKernelArray,
} from '@cuda-ts/kernel';
import { clamp, complex, Edge, hash, type Point, Warp } from './helpers.js';

function define<const Signature extends readonly ParameterSpec[], const Imports extends object>(
  signature: Signature,
  body: NoInfer<KernelFunction<Signature, Imports>>,
  imports?: Imports,
) {
  return { signature, body, options: { imports } };
}

const saxpy = define(['float32', 'const float32[]', 'float32[]'], (gpu, a, x, y) => {
  const i = gpu.index;
  if (i >= x.length) return;
  y[i]! += a * x[i]!;
});

const mandelbrot = define(
  ['int32', 'uint8[][]'],
  function mandelbrot({ index, stride, imports }, limit, image) {
    const { square, add, norm } = imports.complex;
    const [height, width] = image.shape;
    function escapeTime(c: Point): number {
      let z = { x: 0, y: 0 };
      for (let turn = 0; turn < limit; turn++) {
        if (norm(z) > 4) return turn;
        z = add(square(z), c);
      }
      return Infinity;
    }
    const toPlane = (column: number, row: number) => ({
      x: (3 * column) / width - 2,
      y: (2 * row) / height - 1,
    });
    for (let pixel = index; pixel < width * height; pixel += stride) {
      const [row, column] = [Math.floor(pixel / width), pixel % width];
      const time = escapeTime(toPlane(column, row));
      image[row]![column] = Math.round(255 * imports.clamp(time / limit));
    }
  },
  { complex, clamp },
);

const blur = define(
  ['int32', 'const float32[]', 'float32[]'],
  (gpu, edge, x, y) => {
    const { weights, edges } = gpu.imports;
    const n = x.length;
    const inside = (i: number): number => {
      if (i >= 0 && i < n) return i;
      switch (edge) {
        case edges.wrap:
          return ((i % n) + n) % n;
        case edges.mirror: {
          const mirrored = i < 0 ? -i : 2 * n - 2 - i;
          return mirrored;
        }
        default:
          return i < 0 ? 0 : n - 1;
      }
    };
    if (gpu.index < n) {
      let [sum, offset] = [0, -1];
      for (const weight of weights) sum += weight * x[inside(gpu.index + offset++)]!;
      y[gpu.index] = sum;
    }
  },
  { weights: [0.25, 0.5, 0.25], edges: { wrap: Edge.Wrap, mirror: Edge.Mirror } },
);

const search = define(['const int32[][]', 'int32[]'], (gpu, table, found) => {
  const wanted = gpu.index;
  let place: number | undefined = undefined;
  place = -1;
  rows: for (let row = 0; row < table.length; row++) {
    let column = 0;
    while (true) {
      if (column >= table.shape[1]) continue rows;
      const value = table[row]![column++]!;
      if (value < 0) break;
      if (value !== wanted) continue;
      place = 10 * row + column;
      break rows;
    }
  }
  let steps = 0;
  let n = wanted + 1;
  do {
    if (n % 2 === 0) n /= 2;
    else n = 3 * n + 1;
  } while (++steps < 50 && n !== 1);
  switch (wanted & 3) {
    case 0:
      steps += 100;
    // Falls through.
    case 1:
      steps *= 2;
      break;
    case 2:
      if (place < 0) return;
      break;
  }
  found[wanted] = 1000 * place + steps;
});

const Body = struct({ position: 'float32x3', speed: 'float32', mass: 'float32' });

const bodies = define(
  [struct({ dt: 'float32', softening: 'float32' }), arrayOf(Body, { const: true }), arrayOf(Body)],
  (gpu, { dt, softening }, before, after) => {
    const length = (...parts: number[]): number => {
      let sum = softening ** 2;
      for (const part of parts) sum += part * part;
      return Math.sqrt(sum);
    };
    const own = before[gpu.index]!;
    const [x, y, z] = own.position;
    const pull = { x: 0, y: 0, count: 0 };
    const attract = (by: number, dx: number, dy: number): void => {
      if (by === 0) return;
      pull.x += by * dx;
      pull.y += by * dy;
      pull.count++;
    };
    for (const { position, mass } of before) {
      const [dx, dy] = [position[0] - x, position[1] - y];
      const distance = length(dx, dy, position[2] - z);
      attract(mass / (distance * distance * distance), dx, dy);
    }
    const { count, ...force } = pull;
    after[gpu.index] = { ...own, position: [x + dt * force.x, y + dt * force.y, z], speed: count };
  },
);

const dice = define(
  ['uint64', 'uint64[]', 'bool[]'],
  (gpu, seed, rolls, isHigh) => {
    let state = seed + BigInt(gpu.imports.hash(gpu.index) ^ gpu.imports.hash(7, 3));
    const next = (): bigint => {
      state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
      return state >> 33n;
    };
    const sorted = gpu.local('uint32', 4);
    for (let i = 0; i < sorted.length; i++) {
      sorted[i] = Number(next() % 100n);
      for (let j = i; j > 0 && sorted[j - 1]! > sorted[j]!; j--) {
        [sorted[j - 1], sorted[j]] = [sorted[j]!, sorted[j - 1]!];
      }
    }
    let median = sorted[1]! & 6;
    median ||= 1;
    rolls[gpu.index] = next() * BigInt(median);
    if (sorted[3]! > 80) isHigh[gpu.index] = true;
    else isHigh[gpu.index] = false;
  },
  { hash },
);

// A minifier makes one call of two that differ in one argument. Each function is called once more,
// since a call that is merged and then inlined is refused.
const branches = define(['const int32[]', 'const float32[][]', 'float64[]'], (gpu, a, b, out) => {
  const i = gpu.index;
  const total = (values: ReadonlyKernelArray<number>): number => {
    let sum = 0;
    for (const value of values) sum += value;
    return sum;
  };
  const store = (to: KernelArray<number>, convert: (x: number) => number): void => {
    to[i] = convert(to[i]!) + convert(1.5);
  };
  const shift = (point: Point): void => {
    point.x += i;
    point.y -= point.x;
  };
  if (i % 3 === 0) out[i] = total(a);
  else if (i % 3 === 1) out[i] = total(b[0]!);
  else out[i] = total(b[1]!);
  store(out, Math.abs);
  if (i % 2) store(out, Math.floor);
  else store(out, (x) => -x);
  const [p, q] = [
    { x: 1, y: 2 },
    { x: 3, y: 4 },
  ];
  shift(q);
  if (i > 3) shift(p);
  else shift(q);
  out[i]! += p.y * q.y;
});

const reduce = define(
  ['bool', 'const int32[]', 'int32[]'],
  (gpu, isSquared, x, total) => {
    const WARPS = 2;
    const { warp, syncThreads, threadIdx } = gpu;
    const partial = gpu.shared('int32', WARPS);
    if (x.length === 0) return;
    let value = gpu.index < x.length ? x[gpu.index]! : 0;
    if (isSquared) {
      value *= value;
      syncThreads();
    }
    value = gpu.imports.sum(gpu, value);
    if (warp.lane === 0) partial[warp.index] = value;
    syncThreads();
    if (threadIdx.x >= 32) return;
    value = gpu.imports.sum(gpu, warp.lane < WARPS ? partial[warp.lane]! : 0);
    if (!warp.any(value !== 0)) return;
    if (threadIdx.x === 0) gpu.atomic.add(total, 0, value);
  },
  // oxlint-disable-next-line typescript/unbound-method -- it has no `this`
  { sum: Warp.sum },
);

const scan = define(['const int32[]', 'int32[]'], (gpu, x, sums) => {
  const SIZE = 1 << 6;
  const tile = gpu.shared('int32', [2, SIZE + 1]);
  const t = gpu.threadIdx.x;
  const pass = (from: number, distance: number): void => {
    let sum = tile[from]![t]!;
    if (t >= distance) sum += tile[from]![t - distance]!;
    tile[1 - from]![t] = sum;
    gpu.syncThreads();
  };
  if (gpu.blockIdx.x * SIZE >= x.length) return;
  tile[0]![t] = gpu.index < x.length ? x[gpu.index]! : 0;
  gpu.syncThreads();
  let side = 0;
  for (let distance = 1; ; distance *= 2) {
    if (distance >= gpu.blockDim.x) break;
    pass(side, distance);
    side ^= 1;
  }
  if (gpu.index >= x.length) return;
  sums[gpu.index] = tile[side]![t]!;
});

// terser inlines a function that is called once, and makes a `var` of each parameter.
const transpose = define(
  ['const int32[]', 'int32[]'],
  (gpu, x, y) => {
    const newTile = (side: number) => gpu.shared('int32', [side, side + 1]);
    const fromAbove = (thread: number): number =>
      thread < 32 ? gpu.warp.shuffleDown(thread, 1) : 0;
    const scaled = (value: number, by?: number): number => (by === undefined ? value : value * by);
    const tile = newTile(gpu.imports.side);
    const [row, column] = [gpu.index >> 3, gpu.index & 7];
    tile[row]![column] = scaled(x[gpu.index]!);
    gpu.syncThreads();
    y[gpu.index] = tile[column]![row]! + fromAbove(gpu.threadIdx.x);
  },
  { side: 8 },
);

const logging = define(['const float32[]', 'int32[]'], (gpu, x, counts) => {
  const { log } = gpu;
  for (const value of x) {
    if (Number.isFinite(value)) counts[0]!++;
    else if (value > 0) log('too large:', value);
    else log(`too small:`, value);
  }
});

export const kernels = {
  saxpy,
  mandelbrot,
  blur,
  search,
  bodies,
  dice,
  branches,
  reduce,
  scan,
  transpose,
  logging,
};
