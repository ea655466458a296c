import { cpp } from '@cuda-ts/compute';
import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy, meaning } from '../reference/index.js';
import { below } from '../../../../test/chance.js';
import { reals } from '../support/dtypes.js';
import { arrayOf } from '../support/host-array.js';
import { Affine, Packed } from '../support/operators.js';
import { fewLengths, lengths, longLength, shapes, shapesAndAxes } from '../support/shapes.js';
import { expectAsReference, expectRejections } from '../support/trial.js';
import { extremesOf, values } from '../support/values.js';

const axpy = (x, y, a) => a * x + y;

describeOnGpu('map', () => {
  test('takes any length, shape and layout', () =>
    expectAsReference(function* () {
      for (const shape of [[], ...lengths, ...shapes, longLength]) {
        yield [
          'map',
          [values('float32', shape), values('float32', shape), below(99) / 7],
          axpy,
          {},
        ];
      }
    }));

  test('broadcasts as NumPy does', () =>
    expectAsReference(function* () {
      for (const shape of shapes) {
        const thinned = (parity) => shape.map((extent, axis) => (axis % 2 === parity ? 1 : extent));
        for (const pair of [
          [thinned(0), thinned(1)],
          [shape.slice(1), shape],
          [shape, []],
        ]) {
          yield ['map', [...pair.map((each) => values('float32', each)), -1.5], axpy, {}];
        }
      }
    }));

  const first = meaning(cpp`[](int a, unsigned char b) { return a ^ b; }`, (a, b) => a ^ b);
  const single = meaning(
    (a) => (a / 3 + 0.1) * a,
    (a) => Math.fround(Math.fround(a / 3) + Math.fround(0.1)) * a,
  );
  test.for([
    ['a comparison', ['float16', 'int8'], [], (a, b) => a < b, { dtype: 'bool' }],
    [
      'a wrapping store',
      ['uint8', 'bool'],
      [true],
      (a, b, c) => (b === c ? a * 3 : -a),
      { dtype: 'uint8' },
    ],
    ['bigints', ['int64', 'uint64'], [-(2n ** 62n)], (a, b, c) => (a ^ b) + c, { dtype: 'int64' }],
    ['complex numbers', ['complex64', 'float64'], [], (z, s) => ({ re: z.im * s, im: -z.re }), {}],
    ['structs', [Packed], [], (p) => ({ a: p.total, b: p.first - p.last }), { dtype: Affine }],
    ['vectors', ['float32x4'], [], ([x, y, z, w]) => [x + y, z, w], { dtype: 'float32x3' }],
    ['imports', ['bfloat16'], [], (a, gpu) => a * gpu.imports.scale, { imports: { scale: 0.3 } }],
    ['single precision', ['float32'], [], single, { precision: 'float32' }],
    ['C++', ['int32', 'uint8'], [], first, { dtype: 'int32' }],
  ])('works with %s', ([, dtypes, scalars, operator, options]) =>
    expectAsReference(function* () {
      for (const length of fewLengths) {
        const arrays = dtypes.map((dtype) => values(dtype, length));
        yield ['map', [...arrays, ...scalars], operator, { ...options }];
      }
    }),
  );

  test('reads nested lazies, each converted to its dtype', () =>
    expectAsReference(function* () {
      for (const shape of shapes) {
        const row = lazy([values('int16', shape.slice(1)), 3], (a, b) => a * b, { dtype: 'int8' });
        const both = lazy([values('float32', shape), row], (a, b) => a / b);
        yield ['map', [both, row, 0.5], axpy, {}];
      }
    }));

  test("rejects the wait for an operator's own failure", () =>
    expectRejections('ERR_OUT_OF_BOUNDS', [
      ['map', [arrayOf('int32', [0, 2, 1])], (i) => [5, 6][i], { dtype: 'int32' }],
    ]));
});

describeOnGpu('convert', () => {
  // Ties of each float, and the first values that an integer cannot hold.
  const awkward = [0.5, 2.5, 257, 2049, 2051, 65519.9, 65520, 2 ** 24 + 1, 1 + 2 ** -11 + 2 ** -40]
    .concat([7, 8, 31, 32, 53, 63, 64, 65, 100].flatMap((n) => [2 ** n, 2 ** n * 1.25 + 0.5]))
    .flatMap((value) => [value, -value]);
  // Rounding these to a double first would round them twice.
  const wide = [53n, 36n, 52n].map((bit) => 2n ** 60n + 2n ** bit + 1n);

  test.for([
    ...['int8', 'uint32', 'int64', 'uint64', 'float16', 'bfloat16'].map((to) => ['float64', to]),
    ['float32', 'int32'],
    ['float16', 'bool'],
    ['bfloat16', 'uint16'],
    ['int64', 'float32'],
    ['uint64', 'bfloat16'],
    ['int16', 'uint64'],
    ['bool', 'complex64'],
    ['complex128', 'complex64'],
  ])('from %s to %s', ([from, to]) =>
    expectAsReference(function* () {
      const edges = extremesOf(reals.includes(from) ? from : 'float64');
      yield ['convert', arrayOf(from, [...edges, ...awkward, ...wide]), to, {}];
      for (const length of [0, 257, 8193]) yield ['convert', values(from, length), to, {}];
    }),
  );
});

describeOnGpu('ranges', () => {
  test('arange counts up and down', () =>
    expectAsReference([
      ...fewLengths.map((length) => ['arange', length, 'int32']),
      ['arange', { start: 2 ** 31 - 1, stop: -(2 ** 31), step: -1_000_003 }, 'int32'],
      ['arange', { start: 5, stop: 2 }, 'int32'],
      ['arange', { start: 2n ** 64n - 1000n, stop: 2n ** 64n - 1n, step: 7n }, 'uint64'],
      ['arange', { start: 2n ** 63n + 5n, stop: 0n, step: -(2n ** 55n) }, 'uint64'],
      ['arange', { start: 0.1, stop: 1000, step: 0.3 }, 'float64'],
      ['arange', { start: 1, stop: -1, step: -0.125 }, 'float64'],
    ]));

  test.for(['float64', 'float16'])("linspace gives NumPy's values in %s", (dtype) =>
    expectAsReference(function* () {
      for (const count of [0, 1, 2, 3, 50, 8193]) {
        yield ['linspace', { start: 0.1, stop: 0.7, count }, dtype];
        yield ['linspace', { start: 3, stop: -1000.3, count, endpoint: false }, dtype];
      }
    }),
  );
});

describeOnGpu('concat', () => {
  test.for(['float32', 'bool', Packed])('joins along any axis (%#)', (dtype) =>
    expectAsReference(function* () {
      for (const [shape, axis] of shapesAndAxes.filter(([[rows]]) => rows < 50)) {
        const parts = [shape, shape.with(axis, 0), shape.with(axis, 1 + below(4))];
        yield ['concat', parts.map((part) => values(dtype, part)), { axis }];
      }
      yield ['concat', [values(dtype, 100_003)], {}];
      yield ['concat', Array.from({ length: 40 }, (_, length) => values(dtype, length)), {}];
    }),
  );
});
