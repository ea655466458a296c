import { setImmediate } from 'node:timers/promises';
import { Device, PinnedMemoryResource, StridedMemoryView } from '@cuda-ts/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import {
  isPending,
  pattern,
  rejectionOf,
  sameBytes,
  seeded,
  thrownBy,
} from '../../../../test/support.js';
import { onHost, pairs } from '../views/copy-cases.js';
import { copyByHand, counting, nested } from '../views/elements.js';

const stream = Device.get().createStream();
const resource = new PinnedMemoryResource(Device.get());
const large = 2 ** 22;

test('a failure to pin staging memory is reported, and the next transfer works', async () => {
  fake.fail('cuMemHostAlloc', 999);
  expect((await rejectionOf(stream.upload(pattern(large)))).code).toBe('CUDA_ERROR_UNKNOWN');
  expect(
    sameBytes(await stream.download(await stream.upload(pattern(large))), pattern(large)),
  ).toBe(true);
});

test('any host layout goes to and from a small array that has no gaps', () => {
  fc.assert(
    fc.property(pairs, ({ dtype, layouts: [layout] }) => {
      const [from, to] = [onHost(layout, dtype, 1), onHost(layout, dtype, 9)];
      fc.pre(from.view.byteLength <= 2 ** 18);
      using array = stream.uploadSync(from.view);
      expect(sameBytes(stream.downloadSync(array.buffer), from.view.clone().bytes())).toBe(true);
      const expected = to.bytes.slice();
      copyByHand(from.view, from.bytes, to.view, expected);
      stream.downloadSync(array, { into: to.view });
      expect(sameBytes(to.bytes, expected)).toBe(true);
    }),
    { ...seeded, numRuns: 40 },
  );
});

test('rows with gaps cross many chunks', async () => {
  const rows = StridedMemoryView.from(counting(9000 * 1001), { shape: [9000, 1001] });
  const part = rows.slice({ step: -1 }, { start: 2 });
  using wide = stream.zeros([9000, 1100], 'int32');
  const inner = wide.slice({}, { stop: 999 });
  await stream.upload(part, { into: inner });
  const back = await stream.download(inner);
  expect(
    back.every((value, i) => value === (8999 - Math.floor(i / 999)) * 1001 + 2 + (i % 999)),
  ).toBe(true);
  const into = StridedMemoryView.from(new Int32Array(9000 * 1001), { shape: [9000, 1001] });
  await stream.download(inner, { into: into.slice({ step: -1 }, { start: 2 }) });
  expect([into.get(7, 1), into.get(7, 2), into.get(-1, -1)]).toEqual([0, 7009, 9000 * 1001 - 1]);
});

test.each([3, 3000])('%i rows with gaps keep their place among other streams', async (rows) => {
  using other = Device.get().createStream();
  using wide = other.empty([rows, 1100], 'int32');
  const inner = wide.slice({}, { stop: 999 });
  const ones = StridedMemoryView.from(new Int32Array(inner.size).fill(1), { shape: inner.shape });
  fake.hold(other.handle, 20);
  other.fill(wide, 7);
  const uploading = stream.upload(ones, { into: inner });
  const first = other.download(inner);
  other.fill(wide, 2);
  await Promise.all([uploading, first]);

  using held = holding(other);
  other.fill(wide, 3);
  const second = stream.download(inner);
  other.fill(wide, 4);
  held[Symbol.dispose]();
  expect([new Set(await first), new Set(await second)]).toEqual([new Set([1]), new Set([3])]);
});

describe('a dtype', () => {
  const names =
    'bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64';
  const edges = [7, 8, 15, 16, 31, 32, 53].flatMap((bits) => [
    2 ** bits - 1,
    2 ** bits,
    -(2 ** bits),
    -(2 ** bits) - 1,
  ]);
  const values = [
    0,
    -0,
    1,
    -1,
    0.1,
    2 ** -25,
    3 * 2 ** -25,
    1e-40,
    2049,
    2051,
    65519.9,
    65520,
    1e39,
    NaN,
    -Infinity,
    2 ** 63,
    2 ** 64,
    ...edges,
  ];

  /** What `set` makes of a value, or undefined if it refuses. */
  function holding(dtype, value) {
    const view = StridedMemoryView.from(new Uint8Array(8), { dtype, shape: [] });
    if (dtype === 'bool' && value !== 0 && value !== 1) return undefined;
    const wide = /int64/.test(dtype) && Number.isInteger(value) ? BigInt(value) : value;
    try {
      view.set(dtype === 'bool' ? value === 1 : wide);
      return view;
    } catch {
      return undefined;
    }
  }

  test.each(names.split(' '))('converts %s as set() does', (from) => {
    const wrong = [];
    for (const source of values.flatMap((value) => holding(from, value) ?? [])) {
      for (const dtype of names.split(' ')) {
        const expected = holding(dtype, Number(source.get()))?.get() ?? 'ERR_OUT_OF_RANGE';
        let actual;
        try {
          using array = stream.uploadSync(source, { dtype });
          actual = stream.downloadSync(array, { into: holding(dtype, 0) }).get();
        } catch (error) {
          actual = error.code;
        }
        if (!Object.is(actual, expected)) wrong.push([source.get(), dtype, actual, expected]);
      }
    }
    expect(wrong).toEqual([]);
  });

  test.each(['float16', 'bfloat16'])('leaves each %s as it was, by way of float32', (dtype) => {
    const bits = Uint16Array.from({ length: 65536 }, (_, i) => i);
    const floats = stream.downloadSync(
      stream.uploadSync(StridedMemoryView.from(bits, { dtype }), { dtype: 'float32' }),
    );
    const back = stream.downloadSync(stream.uploadSync(floats, { dtype })).toTypedArray('uint16');
    expect(back.every((each, i) => each === (Number.isNaN(floats[i]) ? 0x7fff : i))).toBe(true);
  });

  test('rounds a 64-bit integer once', () => {
    const above = 2n ** 60n + 2n ** 52n + 1n;
    const array = stream.uploadSync(BigInt64Array.of(above, -above), { dtype: 'bfloat16' });
    expect(nested(stream.downloadSync(array))).toEqual([2 ** 60 + 2 ** 53, -(2 ** 60) - 2 ** 53]);
  });

  test('converts complex numbers and vectors by their parts', () => {
    const view = (dtype) =>
      StridedMemoryView.from(Float64Array.of(1, 2, 3, 4), { dtype }).slice({ step: -1 });
    const through = (from, dtype) =>
      stream.downloadSync(stream.uploadSync(view(from), { dtype })).get(0);
    expect(through('complex128', 'complex64')).toEqual({ re: 3, im: 4 });
    expect(through('float64x2', 'float16x2')).toEqual([3, 4]);
    expect(thrownBy(() => through('complex128', 'float32x2')).code).toBe('ERR_UNSUPPORTED_DTYPE');
  });

  test('names the value that a large upload cannot convert, and leaks nothing', async () => {
    const source = counting(5 * large);
    const converted = await stream.download(await stream.upload(source, { dtype: 'float64' }));
    expect(converted.every((value, i) => value === i)).toBe(true);
    const before = fake.live('allocations');
    await expect(stream.upload(source, { dtype: 'uint16' })).rejects.toThrow(
      'Every value in source must be one that uint16 can hold, but got 65536',
    );
    expect(fake.live('allocations')).toBe(before);
  });
});

test('transfers of one array take turns without blocking, past one that is aborted', async () => {
  using array = stream.zeros([3, large], 'uint8');
  const controller = new AbortController();
  fake.hold(stream.handle);
  const first = stream.upload(pattern(large, 1), { into: array.slice(0) });
  const aborted = stream.upload(pattern(large), {
    into: array.slice(1),
    signal: controller.signal,
  });
  const between = stream.download(array.slice(0, { stop: 8 }));
  const last = stream.upload(pattern(8, 2), { into: array.slice(0, { stop: 8 }) });
  controller.abort('enough');
  expect([await rejectionOf(aborted), await isPending(last)]).toEqual(['enough', true]);
  fake.resume(stream.handle);
  await Promise.all([first, last]);
  expect(await between).toEqual(pattern(8, 1));
  expect(stream.downloadSync(array.slice({}, { stop: 8 }).slice({ stop: 2 }))).toEqual(
    Uint8Array.of(...pattern(8, 2), ...new Uint8Array(8)),
  );
});

test('any number of small transfers share a bounded amount of pinned memory', async () => {
  const [before, length] = [fake.live('pinned'), 2 ** 17 + 1];
  fake.hold(stream.handle);
  const uploads = Array.from({ length: 100 }, (_, i) => stream.upload(pattern(length, i)));
  await setImmediate();
  fake.resume(stream.handle);
  const results = await Promise.all(
    (await Promise.all(uploads)).map((each) => stream.download(each)),
  );
  expect(results.every((each, i) => sameBytes(each, pattern(length, i)))).toBe(true);
  expect(fake.live('pinned') - before).toBeLessThanOrEqual(16 + 8);
});

test('a source that is transferred between two chunks is an error', async () => {
  const source = new Uint8Array(128 * large);
  fake.takeCalls();
  const uploading = rejectionOf(stream.upload(source));
  while (!fake.takeCalls().includes('cuMemcpyHtoDAsync')) await setImmediate();
  structuredClone(source.buffer, { transfer: [source.buffer] });
  expect((await uploading).message).toContain('detached');
});

describe('pinned memory', () => {
  test('is a source in stream order, also where it is converted and closed', async () => {
    const pinned = stream.zeros(4, 'int32', { resource });
    fake.hold(stream.handle, 10);
    stream.fill(pinned, 7);
    const uploads = [stream.upload(pinned), stream.upload(pinned, { dtype: 'float32' })];
    pinned.close();
    const arrays = await Promise.all(uploads);
    expect(arrays.map((each) => stream.downloadSync(each).join())).toEqual(['7,7,7,7', '7,7,7,7']);
  });

  test('is downloaded into with no staging, and read through windows that outlast it', async () => {
    const [source, into] = [
      stream.uploadSync(counting(large)),
      stream.empty(large, 'int32', { resource }),
    ];
    fake.takeCalls();
    await stream.download(source, { into });
    expect(fake.takeCalls().filter((call) => call.startsWith('cuMemcpy'))).toHaveLength(1);
    const [window, bytes] = [into.toTypedArray(), into.buffer.bytes({ offset: 8, length: 1 })];
    into.set(-1, 3);
    into.close();
    expect([window[3], window.at(-1), ...bytes]).toEqual([-1, large - 1, 2]);
    expect(fake.takeCalls().filter((call) => call.startsWith('cuMemFree'))).toEqual([]);
    expect(thrownBy(() => into.get(0)).code).toBe('ERR_CLOSED');
    expect(thrownBy(() => source.bytes()).code).toBe('ERR_NOT_HOST_ACCESSIBLE');
  });
});
