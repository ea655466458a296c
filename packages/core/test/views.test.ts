import { inspect } from 'node:util';
import { array, pointer, StridedMemoryView, struct } from '@cuda-ts/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seeded } from '../../../test/support.js';
import { counting, nested } from './views/elements.js';

describe('a view', () => {
  const matrix = StridedMemoryView.from(counting(6), { shape: [2, 3] });

  test('describes its layout', () => {
    expect(matrix).toMatchObject({
      dtype: 'int32',
      strides: [3, 1],
      byteStrides: [12, 4],
      size: 6,
    });
    expect(matrix.slice(1)).toMatchObject({ shape: [3], byteOffset: 12, byteLength: 12 });
    expect(inspect(matrix.permute([1, 0]))).toBe(
      'StridedMemoryView<int32> [3, 2] (host, strides [1, 3])',
    );
  });

  test('is sliced, permuted, reshaped and broadcast as in NumPy', () => {
    expect(nested(matrix.slice({ step: -1 }, { start: 1 }))).toEqual([
      [4, 5],
      [1, 2],
    ]);
    expect(nested(matrix.slice({}, -1))).toEqual([2, 5]);
    expect(nested(matrix.slice(0, { start: 9, stop: -9, step: -2 }))).toEqual([2, 0]);
    expect(nested(matrix.permute([1, 0]))).toEqual([
      [0, 3],
      [1, 4],
      [2, 5],
    ]);
    expect(nested(matrix.reshape([3, 2]))).toEqual([
      [0, 1],
      [2, 3],
      [4, 5],
    ]);
    expect(nested(matrix.slice({}, { stop: 1 }).broadcastTo([1, 2, 2]))).toEqual([
      [
        [0, 0],
        [3, 3],
      ],
    ]);
  });

  test('overlaps what has a byte between its first and its last', () => {
    const [top, bottom] = [matrix.slice(0), matrix.slice(1)];
    expect([top.overlaps(bottom), bottom.overlaps(top)]).toEqual([false, false]);
    expect([top.overlaps(matrix), matrix.slice({ step: -1 }).overlaps(top)]).toEqual([true, true]);
    expect(matrix.slice({}, 0).overlaps(matrix.slice({}, 1))).toBe(true);
    expect(matrix.overlaps(top.slice({ start: 1, stop: 1 }))).toBe(false);
    expect(matrix.overlaps(matrix.clone())).toBe(false);
    expect(() => matrix.overlaps(counting(6))).toThrow('other must be a view or a buffer');
  });

  test('overlaps another typed array of the same buffer only where they meet', () => {
    const values = counting(6);
    const part = (start, end) => StridedMemoryView.from(values.subarray(start, end));
    expect([2, 3].map((start) => part(1, 3).overlaps(part(start, 6)))).toEqual([true, false]);
    expect([2, 3].map((start) => part(start, 6).overlaps(part(1, 3)))).toEqual([true, false]);
  });

  test('takes the same range as Array.prototype.slice', () => {
    const bound = fc.option(fc.integer({ min: -12, max: 12 }), { nil: undefined });
    fc.assert(
      fc.property(
        fc.nat(9),
        bound,
        bound,
        fc.integer({ min: 1, max: 4 }),
        (n, start, stop, step) => {
          const expected = [...counting(n)].slice(start, stop).filter((_, i) => i % step === 0);
          const view = StridedMemoryView.from(counting(n)).slice({ start, stop, step });
          expect(nested(view)).toEqual(expected);
        },
      ),
      seeded,
    );
  });

  test('knows when it is contiguous', () => {
    const orders = (view) => [view.isContiguous('C'), view.isContiguous('F')];
    expect(orders(matrix)).toEqual([true, false]);
    expect(orders(matrix.permute([1, 0]))).toEqual([false, true]);
    expect(orders(matrix.slice({}, 0))).toEqual([false, false]);
    expect(orders(matrix.slice({ stop: 1 }))).toEqual([true, true]);
    expect(orders(matrix.slice({}, { start: 3 }))).toEqual([true, true]);
  });

  test('keeps its shape when it is only made read-only', () => {
    expect(StridedMemoryView.from(matrix, { readonly: true })).toMatchObject({
      shape: [2, 3],
      readonly: true,
    });
  });

  test('shares the bytes of its source', () => {
    const whole = counting(4);
    StridedMemoryView.from(whole.subarray(1), { offset: 1, shape: 2, strides: [-1] }).set(-7, 1);
    expect([...whole]).toEqual([0, -7, 2, 3]);
  });

  test.each([
    [() => StridedMemoryView.from([1, 2]), 'source must be a typed array'],
    [() => StridedMemoryView.from(counting(4), { shape: [5] }), 'from byte 0 to 20 of 16'],
    [() => StridedMemoryView.from(counting(4), { shape: 2, strides: [-1] }), 'from byte -4'],
    [() => StridedMemoryView.from(counting(3), { dtype: 'float64' }), 'a multiple of 8'],
    [() => StridedMemoryView.from(counting(4), { dtype: 'float' }), 'dtype must be a dtype'],
    [() => StridedMemoryView.from(counting(4), { stride: [1] }), "no option 'stride'"],
    [() => matrix.get(2, 0), 'axis 0 must be an integer from -2 to 1'],
    [() => matrix.get(0), 'The number of indices must be 2'],
    [() => matrix.slice({ step: 0 }), 'other than 0'],
    [() => matrix.permute([0, 0]), 'an ordering of all 2 axes'],
    [() => matrix.reshape(5), 'of 6 elements'],
    [() => matrix.permute([1, 0]).reshape(6), 'without a copy'],
    [() => matrix.broadcastTo([2, 4]), 'can be broadcast to'],
    [() => matrix.broadcastTo([2, 3]).set(1, 0, 0), 'read-only'],
    [() => matrix.set(2 ** 31, 0, 0), 'from -2147483648 to 2147483647'],
  ])('refuses misuse %#', (action, message) => {
    expect(action).toThrow(message);
  });

  test('notices that its array has been transferred', () => {
    const source = counting(2);
    const view = StridedMemoryView.from(source);
    structuredClone(source.buffer, { transfer: [source.buffer] });
    expect(() => view.get(0)).toThrow('detached');
    expect(() => StridedMemoryView.from(source)).toThrow('detached');
  });
});

describe('a struct', () => {
  const Body = struct({
    id: 'uint8',
    position: 'float32x4',
    next: pointer('int8'),
    tags: array('int16', 3),
  });

  test('lists its fields', () => {
    expect(Body).toMatchObject({ itemSize: 48, alignment: 16 });
    expect(Body.fields.at(-1)).toEqual({ name: 'tags', offset: 40, dtype: 'int16', shape: [3] });
    expect(struct({ a: 'uint8', b: 'float64' }, { packed: true }).itemSize).toBe(9);
  });

  test('is read and written as an object, wholly or not at all', () => {
    const view = StridedMemoryView.from(new Uint8Array(96), { dtype: Body });
    const body = { id: 200, position: [1, 2, 3, 4], next: 2n ** 63n, tags: [-1, 0, 1] };
    view.set(body, 1);
    expect(() => view.set({ ...body, id: 1, tags: [0, 0, 0.5] }, 1)).toThrow(
      'value.tags[2] must be',
    );
    expect(() => view.set({ ...body, ids: 1 }, 1)).toThrow('There is no field ids');
    expect(view.get(1)).toEqual(body);
  });

  test.each([
    [() => struct({}), 'size of a dtype'],
    [() => struct({ b: 'int8', 0: 'int8' }), 'more than digits'],
    [() => struct({ a: 'int8' }, { align: 3 }), 'a power of 2'],
    [() => struct({ a: { kind: 'struct' } }), 'The member a must be a dtype'],
  ])('refuses definition %#', (action, message) => {
    expect(action).toThrow(message);
  });
});

describe.each([
  ['float16', 0x7c00, { 0x3c00: 1, 0x7bff: 65504, 0x0001: 2 ** -24, 0xc100: -2.5 }],
  ['bfloat16', 0x7f80, { 0x3f80: 1, 0x4049: 3.140625, 0x0001: 2 ** -133, 0xff80: -Infinity }],
])('%s', (dtype, infinity, known) => {
  const bits = new Uint16Array(1);
  const view = StridedMemoryView.from(bits, { dtype });
  const decode = (pattern) => (bits.fill(pattern), view.get(0));
  const encode = (value) => (view.set(value, 0), bits[0]);

  test('has the known values', () => {
    expect(Object.keys(known).map((pattern) => decode(Number(pattern)))).toEqual(
      Object.values(known),
    );
    expect([encode(-0), decode(encode(NaN)), encode(Infinity)]).toEqual([0x8000, NaN, infinity]);
  });

  test('rounds to nearest, and ties to even, between every two neighbours', () => {
    const wrong = [];
    for (let low = 0; low < infinity - 1; low++) {
      const middle = (decode(low) + decode(low + 1)) / 2;
      const got = [decode(low), middle * (1 - 2 ** -52), middle, middle * (1 + 2 ** -52)].map(
        encode,
      );
      if (got.join() !== [low, low, low + (low % 2), low + 1].join()) wrong.push(low);
    }
    expect(wrong).toEqual([]);
  });

  test('refuses a finite value that would become infinite', () => {
    expect(() => encode(decode(infinity - 1) * 1.01)).toThrow(`within the range of ${dtype}`);
  });
});
