import { cpp } from '@cuda-ts/compute';
import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy, meaning } from '../reference/index.js';
import { oneIn } from '../../../../test/chance.js';
import { Affine, compose, ends, join, Large, Packed } from '../support/operators.js';
import {
  fewLengths,
  fewShapesAndAxes,
  lengths,
  longLength,
  shapesAndAxes,
  smallShapesAndAxes,
} from '../support/shapes.js';
import { expectAsReference } from '../support/trial.js';
import { values } from '../support/values.js';

const many = [...lengths.map((length) => [length]), ...shapesAndAxes];
const few = [...fewLengths.map((length) => [length]), ...fewShapesAndAxes];

function* scans(dtype, kind, cases, options = {}) {
  for (const [shape, axis] of cases)
    yield ['scan', values(dtype, shape, kind), { axis, ...options }];
}

describeOnGpu('scan', () => {
  test.for([false, true])('sums any length, shape, axis and layout, exclusive: %s', (exclusive) =>
    expectAsReference(scans('float32', 'terms', [...many, [longLength]], { exclusive })),
  );

  test('keeps the order on any length, shape, axis and layout', () =>
    expectAsReference(scans(Affine, 'factors', many, { op: compose })));

  test('keeps the order over more than 1,024 tiles', () => {
    // An affine map modulo 2^16 in each word, which is quicker to check than a struct.
    const op = (f, g) =>
      (((f & 0xffff) * (g & 0xffff)) & 0xffff) | (((f >>> 16) * (g & 0xffff) + (g >>> 16)) << 16);
    return expectAsReference(scans('uint32', 'factors', [[longLength]], { op }));
  });

  test.for([false, true])('applies initial first, and once, exclusive: %s', (exclusive) =>
    expectAsReference(function* () {
      yield* scans(Affine, 'factors', few, { op: compose, exclusive, initial: { a: 3, b: 7 } });
      yield* scans('float32', 'terms', few, { exclusive, initial: 100 });
    }),
  );

  test.for([
    ['sum', 'bool', 'any'],
    ['sum', 'uint32', 'any'],
    ['sum', 'int64', 'any'],
    ['sum', 'bfloat16', 'terms'],
    ['sum', 'complex64', 'terms'],
    ['sum', 'int16', 'any', 'int8'],
    ['product', 'uint8', 'factors'],
    ['product', 'float64', 'factors'],
    ['min', 'float16', 'any'],
    ['min', 'uint64', 'spread'],
    ['max', 'float64', 'any'],
    ['max', 'int8', 'any'],
  ])('gives each %s of %s', ([op, dtype, kind, result]) =>
    expectAsReference(function* () {
      for (const each of few)
        yield* scans(dtype, kind, [each], { op, exclusive: oneIn(2), dtype: result });
    }),
  );

  const last = meaning(cpp`[](short a, short b) { return b ? b : a; }`, (a, b) => b || a);
  test.for([
    ['a packed struct', Packed, 'any', join],
    ['a vector', 'uint8x3', 'any', (p, q) => [p[0], p[1] + q[1], q[2]]],
    ['C++', 'int16', 'flags', last],
  ])('works with %s', ([, dtype, kind, op]) => expectAsReference(scans(dtype, kind, few, { op })));

  test('works with a struct of 128 bytes', () =>
    expectAsReference(scans(Large, 'spread', smallShapesAndAxes, { op: ends })));

  test('reads a lazy', () =>
    expectAsReference(function* () {
      for (const [shape, axis] of few) {
        const inputs = [values('float32', shape), values('float32', [])];
        yield ['scan', lazy(inputs, (a, b) => a > b, { dtype: 'bool' }), { axis }];
      }
    }));
});
