// Never run: `npm run typecheck` holds each line to its static type.
import { array, type Kernel, type Stream, struct } from '@cuda-ts/core';
import {
  arrayOf,
  type Gpu,
  kernel,
  type KernelArray,
  type KernelFunction,
  kernelSync,
  type ReadonlyKernelArray,
  type StoredValue,
  translate,
} from '@cuda-ts/kernel';
import { expectTypeOf } from 'vitest';

declare const stream: Stream;
const one = { grid: 1, block: 1 };
const floats = stream.zeros(1, 'float32');
const integers = stream.zeros(1, 'int32');

const saxpy = await kernel(['float32', 'const float32[]', 'float32[]'], (gpu, a, x, y) => {
  expectTypeOf(a).toEqualTypeOf<number>();
  expectTypeOf(x).toEqualTypeOf<ReadonlyKernelArray<number>>();
  expectTypeOf(y).toEqualTypeOf<KernelArray<number>>();
  const i = gpu.index;
  if (i < x.length) y[i]! += a * x[i]!;
  for (const each of x) y[0] = each;
  // @ts-expect-error a const array
  x[i] = 1;
  // @ts-expect-error a const array, behind an assertion
  x[i]! += 1;
  // @ts-expect-error a length
  y.length = 0;
  // @ts-expect-error a method of Array
  y.fill(0);
  // @ts-expect-error a coordinate
  gpu.threadIdx.x = 0;
});
expectTypeOf(saxpy.source).toEqualTypeOf<string>();
saxpy satisfies Kernel;

stream.launch(saxpy, one, 2, floats, floats.slice({ step: 2 }));
// @ts-expect-error too few arguments
stream.launch(saxpy, one, 2, floats);
// @ts-expect-error too many
stream.launch(saxpy, one, 2, floats, floats, 1);
// @ts-expect-error the wrong element type
stream.launch(saxpy, one, 2, integers, floats);
// @ts-expect-error an ordinary typed array
stream.launch(saxpy, one, 2, new Float32Array(1), floats);
// @ts-expect-error an address, which has no length
stream.launch(saxpy, one, 2, 0n, floats);
// @ts-expect-error a bigint for a float
stream.launch(saxpy, one, 2n, floats, floats);

// @ts-expect-error no such dtype
kernelSync(['float31[]'], () => {});
// @ts-expect-error a pointer
kernelSync(['float32*'], () => {});
// @ts-expect-error a parameter that the signature lacks
kernelSync(['float32'], (_: Gpu, a: number, b: number) => a + b);
// @ts-expect-error no such precision
kernelSync([], () => {}, { precision: 'float16' });
// @ts-expect-error only `kernel` can be aborted
kernelSync([], () => {}, { signal: AbortSignal.abort() });

kernelSync(
  ['const float64[][]', 'float16[][]', arrayOf('int8', { rank: 5 })],
  (gpu, a, b, five) => {
    expectTypeOf(a.shape).toEqualTypeOf<readonly [number, number]>();
    expectTypeOf(a[0]!).toEqualTypeOf<ReadonlyKernelArray<number>>();
    expectTypeOf(five.shape.length).toEqualTypeOf<5>();
    expectTypeOf(five[0]![0]![0]![0]!).toEqualTypeOf<KernelArray<number>>();
    const [rows, columns] = a.shape;
    b[rows - 1]![columns - 1] = a[gpu.index]![0]!;
    // @ts-expect-error a row of a const matrix
    a[0]![0] = 1;
    // @ts-expect-error a whole row
    b[0] = b[1]!;
    // @ts-expect-error a third axis
    b[0]![0] = a.shape[2];
  },
);

const wide = kernelSync(['int64', 'bool', 'uint64[]', 'bool[]'], (gpu, n, flag, sums, flags) => {
  sums[0] = n * BigInt(gpu.index);
  flags[0] = !flag;
  // @ts-expect-error a number for a bigint
  sums[0] = 1;
  // @ts-expect-error a number for a boolean
  flags[0] = 1;
});
stream.launch(wide, one, 1n, true, stream.zeros(1, 'uint64'), stream.zeros(1, 'bool'));
stream.launch(wide, one, 1, true, stream.zeros(1, 'uint64'), stream.zeros(1, 'bool'));
// @ts-expect-error the wrong sign
stream.launch(wide, one, 1n, true, stream.zeros(1, 'int64'), stream.zeros(1, 'bool'));

kernelSync(
  ['const float32x3[]', 'float32x3[]', 'int64x2', 'const complex64[]', 'complex128[]'],
  (gpu, from, to, pair, waves, spectrum) => {
    expectTypeOf(pair).toEqualTypeOf<readonly [bigint, bigint]>();
    const [x, y, z] = to[1]!;
    to[0] = [z, y, x + Math.hypot(...from[0]!)];
    to[0] = from[0]!;
    to[0]![2] += 1;
    to[0]![gpu.index] = 1;
    spectrum[0] = waves[0]!;
    spectrum[0]!.im = 0;
    // @ts-expect-error too few lanes
    to[0] = [1, 2];
    // @ts-expect-error a lane of a const array
    from[0]![0] = 1;
    // @ts-expect-error a part of a const array
    waves[0]!.re = 1;
  },
);

const Body = struct({
  mass: 'float32',
  velocity: 'float32x3',
  trail: array('int32', 4),
  tag: struct({ id: 'uint64' }),
});
const momentum = ({ mass, velocity }: StoredValue<typeof Body, true>): number => mass * velocity[0];
const step = kernelSync(
  [Body, arrayOf(Body, { const: true }), arrayOf(Body)],
  (gpu, sun, before, after) => {
    const body = before[0]!;
    expectTypeOf(body.tag.id).toEqualTypeOf<bigint>();
    after[0] = body;
    after[0] = { ...sun, mass: gpu.imports.momentum(after[0]!), trail: [1, 2, 3, 4] };
    after[0]!.velocity[0] = body.trail.length;
    for (const each of body.trail) after[0]!.trail[0] = each;
    // @ts-expect-error a missing field
    after[0] = { mass: 1 };
    // @ts-expect-error no such field
    after[0]!.charge = 1;
    // @ts-expect-error a field of a const array
    body.mass = 1;
    // @ts-expect-error a struct inside one
    body.tag.id = 1n;
    // @ts-expect-error an array inside one
    body.trail[0] = 1;
    // @ts-expect-error a struct that is passed by value
    sun.velocity[0] = 1;
  },
  { imports: { momentum } },
);
const bodies = stream.zeros(1, Body);
const sun = { mass: 1, velocity: [0, 0, 0], trail: [0, 0, 0, 0], tag: { id: 1 } };
stream.launch(step, one, sun, bodies, bodies);
// @ts-expect-error a missing field
stream.launch(step, one, { mass: 1 }, bodies, bodies);
// @ts-expect-error floats for structs
stream.launch(step, one, sun, floats, bodies);
// @ts-expect-error another struct
stream.launch(step, one, sun, bodies, stream.zeros(1, struct({ mass: 'float32' })));

kernelSync(
  ['float32[]'],
  (gpu, out) => {
    const { size, isExact, weights, dtype, shapes } = gpu.imports;
    let [left, goesOn] = [size, isExact];
    [left, goesOn] = [left - 1, !goesOn];
    out[0] = size === 8 && goesOn ? weights[1] : shapes.area(left);
    expectTypeOf(gpu.shared(dtype, size)).toEqualTypeOf<KernelArray<bigint>>();
    gpu.local(gpu.imports.Body, [2, size])[0]![0]!.mass = 1;
    // @ts-expect-error not imported
    out[0] = gpu.imports.other;
    // @ts-expect-error the wrong argument
    shapes.area(1n);
    // @ts-expect-error imports are read-only, at any depth
    gpu.imports.table[0] = 1;
  },
  {
    imports: {
      size: 16,
      isExact: true,
      weights: [0.25, 0.5],
      table: new Float32Array(4),
      dtype: 'int64',
      Body,
      shapes: {
        area(side: number): number {
          return side * side;
        },
      },
    },
  },
);
// @ts-expect-error no imports
kernelSync([], (gpu) => gpu.imports.size);

function clear(gpu: Gpu, row: KernelArray<number>): void {
  row[gpu.threadIdx.x] = 0;
}
const tally: KernelFunction<['const int32[]', 'uint32[][]', 'int64[]'], { clear: typeof clear }> = (
  gpu,
  x,
  counts,
  total,
) => {
  const tile = gpu.shared('float32', [16, 17]);
  expectTypeOf(tile[0]!).toEqualTypeOf<KernelArray<number>>();
  gpu.imports.clear(gpu, tile[0]!);
  expectTypeOf(gpu.atomic.add(counts[0]!, 0, 1)).toEqualTypeOf<number>();
  expectTypeOf(gpu.atomic.compareExchange(total, 0, 0n, 1n)).toEqualTypeOf<bigint>();
  expectTypeOf(gpu.atomic.load(x, 0)).toEqualTypeOf<number>();
  expectTypeOf(gpu.warp.shuffleDown(1n, 16)).toEqualTypeOf<bigint>();
  gpu.log('x has', x.length, 1n, gpu.warp.any(true));
  // @ts-expect-error a const array, for a function that writes
  clear(gpu, x);
  // @ts-expect-error a const array
  gpu.atomic.add(x, 0, 1);
  // @ts-expect-error a matrix, and not its row
  gpu.atomic.add(counts, 0, 1);
  // @ts-expect-error a number for a bigint
  gpu.atomic.max(total, 0, 1);
  // @ts-expect-error no such dtype
  gpu.shared('float', 16);
  // @ts-expect-error no axes
  gpu.local('float32', []);
  // @ts-expect-error an array
  gpu.log(x);
};
kernelSync(['const int32[]', 'uint32[][]', 'int64[]'], tally, { imports: { clear } });
// @ts-expect-error another signature
kernelSync(['const int32[]', 'const uint32[][]', 'int64[]'], tally, { imports: { clear } });
// @ts-expect-error the imports are missing
kernelSync(['const int32[]', 'uint32[][]', 'int64[]'], tally);

translate(['uint8', 'int64'], (a, b) => BigInt(a) * b, { returns: 'int64' });
translate([Body], (body, gpu) => gpu.fma(body.mass, gpu.imports.g, 1), { imports: { g: 9.8 } });
translate(['float32'], Math.abs).source satisfies string;
// @ts-expect-error only a kernel takes arrays
translate(['float32[]'], () => 1);
// @ts-expect-error only a kernel has threads
translate([], (gpu) => gpu.index);
// @ts-expect-error its arguments are read-only
translate([Body], (body) => (body.mass = 1));
