// More than 2^32 elements, checked by closed forms and at the places where 32 bits run out.
import * as compute from '@cuda-ts/compute';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../../test/gpu.js';
import { testStream } from '../../support/trial.js';

const period = 251;
const rows = Math.ceil(2 ** 32 / period) + 100;
const length = rows * period;
const rowSum = (period * (period - 1)) / 2;
/** The sum of the first `count` elements of `x`. */
const sumOf = (count) =>
  Math.floor(count / period) * rowSum + ((count % period) * ((count % period) - 1)) / 2;
const far = 2 ** 32 + 1000;

/** `x[i]` is `i % period`. */
let x, stream, hasRoom;

function setUp() {
  beforeEach(({ skip }) => {
    stream = testStream();
    hasRoom ??= stream.device.memoryInfo().free > 60 * 2 ** 30;
    skip(!hasRoom, 'It needs 60 GiB');
    using row = stream.uploadSync(Uint8Array.from({ length: period }, (_, i) => i));
    x ??= stream.empty(length, 'uint8');
    stream.copy(row.broadcastTo([rows, period]), x.reshape([rows, period]));
  });
}

afterAll(() => x?.close());

const upload = (list, dtype) => stream.uploadSync(list, { dtype });
const plant = (place, value) => stream.fill(x.slice(place), value);
const numbersIn = async (view) => Array.from(await stream.download(view), Number);

async function numbersOf(array) {
  using result = array;
  return await numbersIn(result);
}

/** Checks and closes a 1-D result. */
async function expectSampled(array, size, valueAt) {
  using result = array;
  expect(result.shape).toEqual([size]);
  const ranges = [0, 2 ** 31 - 300, 2 ** 32 - 300, size - 600]
    .filter((start) => start >= 0 && start + 600 <= size)
    .map((start) => ({ start, stop: start + 600, step: 1 }));
  for (const range of [...ranges, { start: 0, stop: size, step: Math.ceil(size / 5003) }]) {
    const found = await numbersIn(result.slice(range));
    const placeOf = (i) => range.start + i * range.step;
    const at = found.findIndex((value, i) => value !== valueAt(placeOf(i)));
    const fault = `element ${placeOf(at)} is ${found[at]}, and should be ${valueAt(placeOf(at))}`;
    expect(at, fault).toBe(-1);
  }
}

describeOnGpu('past 2^32 elements', () => {
  setUp();

  test('map, convert and concat', async () => {
    const reversed = x.slice({ step: -1 });
    const mixed = compute.map(stream, [x, reversed], (a, b) => a + 2 * b, { dtype: 'uint8' });
    await expectSampled(mixed, length, (i) => (500 - (i % period)) % 256);
    await expectSampled(compute.convert(stream, x, 'int16'), length, (i) => i % period);
    const joined = compute.concat(stream, [x, x.slice({ start: 5, stop: 100 })]);
    await expectSampled(joined, length + 95, (i) => (i < length ? i % period : i - length + 5));
  });

  test('arange and linspace', async () => {
    await expectSampled(compute.arange(stream, length, 'int64'), length, (i) => i);
    const range = { start: 0, stop: length - 1, count: length };
    await expectSampled(compute.linspace(stream, range, 'float64'), length, (i) => i);
  });

  test('sums of all, of columns, of rows and of segments', async () => {
    const matrix = x.reshape([rows, period]);
    expect(await numbersOf(compute.sum(stream, x))).toEqual([rows * rowSum]);
    expect(await numbersOf(compute.sum(stream, matrix.permute([1, 0])))).toEqual([rows * rowSum]);
    await expectSampled(compute.sum(stream, matrix, { axis: 0 }), period, (i) => i * rows);
    await expectSampled(compute.sum(stream, matrix, { axis: 1 }), rows, () => rowSum);
    const bounds = [3, 10, far, far, far + 77, length];
    using offsets = upload(bounds, 'int64');
    expect(await numbersOf(compute.sum(stream, x, { offsets }))).toEqual(
      bounds.slice(1).map((end, i) => sumOf(end) - sumOf(bounds[i])),
    );
  });

  test('a mean, and a reduction with that many results', async () => {
    expect(await numbersOf(compute.mean(stream, x))).toEqual([expect.closeTo(125, 9)]);
    const twice = x.broadcastTo([2, length]);
    await expectSampled(compute.max(stream, twice, { axis: 0 }), length, (i) => i % period);
  });

  test('argmax and topk', async () => {
    for (const place of [far, far + 9]) plant(place, 255);
    plant(7, 254);
    expect(await numbersOf(compute.argmax(stream, x))).toEqual([far]);
    const { values, indices } = compute.topk(stream, x, 4);
    expect(await numbersOf(values)).toEqual([255, 255, 254, 250]);
    expect(await numbersOf(indices)).toEqual([far, far + 9, 7, 250]);
  });

  test('scans of all and of segments', async () => {
    await expectSampled(compute.scan(stream, x), length, (i) => sumOf(i + 1));
    using offsets = upload([0, 10, far, length], 'int64');
    const startOf = (i) => [far, 10, 0].find((start) => start <= i);
    const scanned = compute.scan(stream, x, { offsets, exclusive: true });
    await expectSampled(scanned, length, (i) => sumOf(i) - sumOf(startOf(i)));
  });

  test('argsort', async () => {
    await expectSampled(
      compute.argsort(stream, x),
      length,
      (i) => (i % rows) * period + Math.floor(i / rows),
    );
  });

  test('sort, searchSorted and reduceByKey', async () => {
    const sorted = compute.sort(stream, x);
    using sought = upload([0, 200, 250], 'uint8');
    const places = compute.searchSorted(stream, sorted, sought, { side: 'right' });
    const runs = await compute.reduceByKey(stream, sorted, sorted, { op: 'max' });
    await expectSampled(sorted, length, (i) => Math.floor(i / rows));
    expect(await numbersOf(places)).toEqual([rows, 201 * rows, length]);
    await expectSampled(runs.keys, period, (i) => i);
    await expectSampled(runs.values, period, (i) => i);
  });

  test('filter, partition, nonzero and unique', async () => {
    for (const place of [5, far]) plant(place, 255);
    const isUsual = (a) => a !== 255;
    const kept = (i) => (i + Number(i >= 5) + Number(i >= far - 1)) % period;
    await expectSampled(await compute.filter(stream, x, isUsual), length - 2, kept);
    const { values, count } = compute.partition(stream, x, isUsual);
    await expectSampled(values, length, (i) => (i < length - 2 ? kept(i) : 255));
    expect(await numbersOf(count)).toEqual([length - 2]);
    const planted = compute.lazy([x], (a) => a === 255);
    expect(await numbersOf(await compute.nonzero(stream, planted))).toEqual([5, far]);
    await expectSampled(await compute.unique(stream, x), period + 1, (i) => (i < period ? i : 255));
  });

  test('bincount and histogram, also in one bin', async () => {
    await expectSampled(compute.bincount(stream, x, { bins: period }), period, () => rows);
    const ones = x.slice(1).broadcastTo([length]);
    expect(await numbersOf(compute.bincount(stream, ones, { bins: 2 }))).toEqual([0, length]);
    const counts = compute.histogram(stream, x, { bins: 1, range: [0, 250] });
    expect(await numbersOf(counts)).toEqual([length]);
  });

  test('gather and scatter at far indices', async () => {
    const places = [far, 3, length - 1, far];
    using indices = upload(places, 'int64');
    expect(await numbersOf(compute.gather(stream, x, indices))).toEqual(
      places.map((i) => i % period),
    );
    using values = upload([252, 253, 254, 255], 'uint8');
    compute.scatter(stream, values, indices, { into: x });
    expect(await numbersOf(compute.gather(stream, x, indices))).toEqual([255, 253, 254, 255]);
  });

  test('gather and scatter with that many indices', async () => {
    const table = x.slice({ stop: period }).slice({ step: -1 });
    await expectSampled(compute.gather(stream, table, x), length, (i) => 250 - (i % period));
    // Each index comes in every row, and only the last row's value is 9.
    using marks = stream.zeros([rows, 1], 'uint8');
    stream.fill(marks.slice(rows - 1), 9);
    const into = stream.zeros(period, 'uint8');
    compute.scatter(stream, marks, x.reshape([rows, period]), { into });
    await expectSampled(into, period, () => 9);
  });

  test('random values', async () => {
    const random = new compute.Random(1);
    const draw = (size) => random.integers(stream, size, 'uint8', { high: 256 });
    using all = draw(length);
    random.position = far;
    const tail = await numbersOf(draw(100));
    expect(await numbersIn(all.slice({ start: far, stop: far + 100 }))).toEqual(tail);
    expect(await numbersIn(all.slice({ start: 1000, stop: 1100 }))).not.toEqual(tail);
  });
});
