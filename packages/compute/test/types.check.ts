// Never run: `npm run typecheck` holds each line to its static type.
import {
  all,
  arange,
  argmax,
  argsort,
  bincount,
  concat,
  convert,
  cpp,
  filter,
  filterSync,
  gather,
  histogram,
  type Lazy,
  lazy,
  linspace,
  map,
  max,
  mean,
  nonzero,
  partition,
  Random,
  reduce,
  reduceByKey,
  scan,
  scatter,
  searchSorted,
  sort,
  sortByKey,
  sum,
  topk,
  unique,
  variance,
} from '@cuda-ts/compute';
import {
  type DeviceArray,
  type GraphBuilder,
  type Stream,
  type StridedMemoryView,
  struct,
} from '@cuda-ts/core';
import { expectTypeOf } from 'vitest';

declare const stream: Stream;
declare const builder: GraphBuilder;
const Point = struct({ x: 'float32', id: 'int64' });
const floats = stream.zeros(4, 'float32');
const halves = stream.zeros(4, 'float16');
const bytes = stream.zeros(4, 'uint8');
const ints = stream.zeros(4, 'int32');
const longs = stream.zeros(4, 'int64');
const complex = stream.zeros(4, 'complex64');
const points = stream.zeros(4, Point);
const view = stream.zeros(4, 'float64').slice({ step: -1 });
type Indices = DeviceArray<'int32' | 'int64'>;

// An operator's parameters follow from the inputs.
map(stream, [floats, longs, complex, points, 2, 3n, true], (a, b, z, point, n, big, flag) => {
  expectTypeOf([a, z.im, point.x, n]).toEqualTypeOf<number[]>();
  expectTypeOf([b, point.id, big]).toEqualTypeOf<bigint[]>();
  expectTypeOf(flag).toEqualTypeOf<boolean>();
  return a;
});
map(stream, [floats], (a, gpu) => a * gpu.imports.scale, { imports: { scale: 2 } });
// @ts-expect-error an import that was not given
map(stream, [floats], (a, gpu) => a * gpu.imports.other, { imports: { scale: 2 } });
// @ts-expect-error a bigint is no number
map(stream, [longs], (a: number) => a);
// @ts-expect-error host memory
map(stream, [new Float32Array(4)], () => 0);

expectTypeOf(map(builder, [2, halves], (a, b) => a * b)).toEqualTypeOf<DeviceArray<'float16'>>();
expectTypeOf(map(stream, [floats], (a) => a > 0)).toEqualTypeOf<DeviceArray<'bool'>>();
expectTypeOf(map(stream, [complex], (z) => z.re)).toEqualTypeOf<DeviceArray<'float32'>>();
expectTypeOf(map(stream, [complex], (z) => z)).toEqualTypeOf<DeviceArray<'complex64'>>();
expectTypeOf(map(stream, [ints], (a) => a, { dtype: 'int8' })).toEqualTypeOf<DeviceArray<'int8'>>();
expectTypeOf(map(stream, [ints], (a) => a, { into: view })).toEqualTypeOf<
  StridedMemoryView<'float64'>
>();
expectTypeOf(map(stream, [floats], cpp`[](float a) { return a; }`)).toEqualTypeOf<
  DeviceArray<'float32'>
>();
expectTypeOf(lazy([floats, ints], (a, b) => a * b)).toEqualTypeOf<Lazy<'float32'>>();
expectTypeOf(lazy([ints], (a) => a > 0)).toEqualTypeOf<Lazy<'bool'>>();
expectTypeOf(convert(stream, floats, 'int16')).toEqualTypeOf<DeviceArray<'int16'>>();
expectTypeOf(arange(stream, 5n, 'uint64')).toEqualTypeOf<DeviceArray<'uint64'>>();
expectTypeOf(concat(stream, [points, points])).toEqualTypeOf<DeviceArray<typeof Point>>();
// @ts-expect-error only floats
linspace(stream, { start: 0, stop: 1, count: 2 }, 'int32');

expectTypeOf(sum(stream, bytes)).toEqualTypeOf<DeviceArray<'uint64'>>();
expectTypeOf(sum(stream, ints, { axis: [0] })).toEqualTypeOf<DeviceArray<'int64'>>();
expectTypeOf(sum(stream, halves)).toEqualTypeOf<DeviceArray<'float32'>>();
expectTypeOf(sum(stream, floats, { dtype: 'float64' })).toEqualTypeOf<DeviceArray<'float64'>>();
expectTypeOf(
  sum(
    stream,
    lazy([floats], (a) => a * a),
  ),
).toEqualTypeOf<DeviceArray<'float32'>>();
expectTypeOf(mean(stream, ints)).toEqualTypeOf<DeviceArray<'float64'>>();
expectTypeOf(variance(stream, complex)).toEqualTypeOf<DeviceArray<'float32'>>();
expectTypeOf(max(stream, longs, { initial: 0n })).toEqualTypeOf<DeviceArray<'int64'>>();
expectTypeOf(argmax(stream, floats)).toEqualTypeOf<Indices>();
expectTypeOf(argmax(stream, floats, { indexDType: 'int64' })).toEqualTypeOf<DeviceArray<'int64'>>();
expectTypeOf(all(stream, floats)).toEqualTypeOf<DeviceArray<'bool'>>();
expectTypeOf(reduce(stream, ints, 'sum')).toEqualTypeOf<DeviceArray<'int64'>>();
expectTypeOf(reduce(stream, ints, 'max')).toEqualTypeOf<DeviceArray<'int32'>>();
expectTypeOf(reduce(stream, ints, (a, b) => a | b)).toEqualTypeOf<DeviceArray<'int32'>>();
expectTypeOf(reduce(stream, ints, (a, b) => a ^ (b << 1n), { dtype: 'int64' })).toEqualTypeOf<
  DeviceArray<'int64'>
>();
expectTypeOf(reduce(stream, points, (a, b) => (b.x > a.x ? b : a))).toEqualTypeOf<
  DeviceArray<typeof Point>
>();
// @ts-expect-error a struct has no sum
sum(stream, points);
// @ts-expect-error complex numbers have no order
max(stream, complex);
// @ts-expect-error no such operator
reduce(stream, floats, 'mean');
// @ts-expect-error offsets are integers
sum(stream, floats, { offsets: floats });

expectTypeOf(scan(stream, bytes)).toEqualTypeOf<DeviceArray<'uint64'>>();
expectTypeOf(scan(stream, bytes, { op: 'min' })).toEqualTypeOf<DeviceArray<'uint8'>>();
expectTypeOf(scan(stream, bytes, { op: (a, b) => a ^ b, initial: 0 })).toEqualTypeOf<
  DeviceArray<'uint8'>
>();
expectTypeOf(scan(stream, floats, { into: view })).toEqualTypeOf<StridedMemoryView<'float64'>>();

expectTypeOf(sort(stream, points, { by: (point) => point.id })).toEqualTypeOf<
  DeviceArray<typeof Point>
>();
expectTypeOf(argsort(stream, floats, { into: longs })).toEqualTypeOf<DeviceArray<'int64'>>();
expectTypeOf(sortByKey(stream, ints, points).values).toEqualTypeOf<DeviceArray<typeof Point>>();
expectTypeOf(topk(stream, halves, 2).values).toEqualTypeOf<DeviceArray<'float16'>>();
expectTypeOf(topk(stream, halves, 2).indices).toEqualTypeOf<Indices>();
// @ts-expect-error an into of another dtype
sort(stream, floats, { into: ints });
// @ts-expect-error values of another dtype
searchSorted(stream, floats, ints);

expectTypeOf(filter(stream, points, (point) => point.x > 0)).toEqualTypeOf<
  Promise<DeviceArray<typeof Point>>
>();
expectTypeOf(filterSync(stream, floats, bytes)).toEqualTypeOf<DeviceArray<'float32'>>();
expectTypeOf(filter.padded(builder, floats, bytes).count).toEqualTypeOf<Indices>();
expectTypeOf(partition(builder, ints, (a) => a % 2).values).toEqualTypeOf<DeviceArray<'int32'>>();
expectTypeOf(await nonzero(stream, floats, { indexDType: 'int32' })).toEqualTypeOf<
  DeviceArray<'int32'>
>();
expectTypeOf(await unique(stream, bytes)).toEqualTypeOf<DeviceArray<'uint8'>>();
expectTypeOf((await reduceByKey(stream, bytes, ints)).values).toEqualTypeOf<DeviceArray<'int64'>>();
// @ts-expect-error a graph cannot wait for the length
filterSync(builder, floats, bytes);

expectTypeOf(histogram(stream, floats, { bins: view })).toEqualTypeOf<DeviceArray<'int64'>>();
expectTypeOf(gather(stream, points, bytes)).toEqualTypeOf<DeviceArray<typeof Point>>();
expectTypeOf(scatter(stream, view, ints, { into: view })).toEqualTypeOf<
  StridedMemoryView<'float64'>
>();
// @ts-expect-error only integers are counted so
bincount(stream, floats, { bins: 4 });
// @ts-expect-error indices are integers
gather(stream, floats, floats);
// @ts-expect-error an into of another dtype
scatter(stream, floats, ints, { into: ints });

const random = new Random(1n);
expectTypeOf(random.normal(stream, [2, 2], 'bfloat16')).toEqualTypeOf<DeviceArray<'bfloat16'>>();
// @ts-expect-error only floats
random.uniform(stream, 4, 'int32');
// @ts-expect-error it needs high
random.integers(stream, 4, 'int32', {});

// prepare takes what its function takes.
expectTypeOf(sum.prepare(stream, floats, { signal: AbortSignal.abort() })).toEqualTypeOf<
  Promise<void>
>();
await map.prepare(stream, [floats, 2], (a, b) => a * b);
await reduce.prepare(stream, points, (a, b) => (b.x > a.x ? b : a));
await scan.prepare(stream, ints, { op: (a, b) => a ^ b });
await sort.prepare(stream, points, { by: (point) => point.x });
await filter.prepare(stream, floats, (a) => a > 0);
// @ts-expect-error it lacks k
await topk.prepare(stream, floats);
