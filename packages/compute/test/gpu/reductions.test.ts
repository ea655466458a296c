import { cpp } from '@cuda-ts/compute';
import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy, meaning } from '../reference/index.js';
import { oneIn } from '../../../../test/chance.js';
import { arrayOf, HostArray } from '../support/host-array.js';
import { Affine, compose, ends, join, Large, Packed } from '../support/operators.js';
import {
  fewLengths,
  fewShapesAndAxes,
  lengths,
  longLength,
  shapes,
  shapesAndAxes,
  smallShapesAndAxes,
} from '../support/shapes.js';
import { expectAsReference } from '../support/trial.js';
import { values } from '../support/values.js';

const whole = (sizes) => sizes.map((size) => [[size].flat()]);
const severalAxes = shapes
  .filter((shape) => shape.length > 2)
  .flatMap((shape) => [[0, 2], [-1, 1], [0, 1], []].map((axes) => [shape, axes]));
const many = [...whole([[], ...lengths, ...shapes]), ...shapesAndAxes];
const few = [...whole(fewLengths), ...fewShapesAndAxes];
const filled = (cases) => cases.filter(([shape]) => !shape.includes(0));

function* calls(name, dtype, kind, cases, options = {}, ...operator) {
  for (const [shape, axis] of cases) {
    yield [name, values(dtype, shape, kind), ...operator, { axis, keepDims: oneIn(4), ...options }];
  }
}

describeOnGpu('sum and product', () => {
  test('sum takes any length, shape, axes and layout', () =>
    expectAsReference(calls('sum', 'float32', 'terms', [...many, ...severalAxes, [[longLength]]])));

  test('a sum starts from +0', () =>
    expectAsReference([1, 5000].map((n) => ['sum', new HostArray('float32', [n], () => -0), {}])));

  test.for([
    ['sum', 'bool'],
    ['sum', 'int8'],
    ['sum', 'uint64'],
    ['sum', 'float16'],
    ['sum', 'complex128'],
    ['sum', 'uint16', { dtype: 'uint8' }],
    ['product', 'int32'],
    ['product', 'bfloat16'],
  ])('%s of %s', ([name, dtype, options]) =>
    expectAsReference(calls(name, dtype, name === 'sum' ? 'terms' : 'factors', few, options)),
  );

  test('a product of complex numbers', () => {
    const turn = (i) => [{ re: 0, im: 1 }, -1, { re: 0, im: -1 }][i % 3];
    const factors = (n) => new HostArray('complex64', [n], (i) => (i ? turn(i) : { re: 2, im: 3 }));
    const products = fewLengths.map((length) => ['product', factors(length), {}]);
    return expectAsReference(products, { tolerance: 0 });
  });

  test('a sum of a lazy broadcasts its inputs', () =>
    expectAsReference(function* () {
      for (const [shape, axis] of [...whole(shapes), ...fewShapesAndAxes]) {
        const inputs = [values('float32', shape, 'terms'), values('int8', shape.slice(1), 'flags')];
        yield ['sum', lazy(inputs, (a, b) => (b ? a : 1)), { axis }];
      }
    }));
});

describeOnGpu('mean and variance', () => {
  test.for([
    ['mean', 'float32', 1e-5],
    ['mean', 'uint8', 1e-11],
    ['variance', 'float64', 1e-9],
    ['variance', 'complex64', 1e-4],
  ])('%s of %s', ([name, dtype, tolerance]) =>
    expectAsReference(
      function* () {
        yield* calls(name, dtype, 'terms', few);
        if (name === 'variance') yield* calls(name, dtype, 'small', few, { correction: 1 });
      },
      { tolerance },
    ),
  );
});

describeOnGpu('extremes', () => {
  test('argmax takes any length, shape, axis and layout', () =>
    expectAsReference(calls('argmax', 'float32', 'any', [...filled(many), [[longLength]]])));

  test.for([
    ['min', 'float32'],
    ['max', 'float16'],
    ['max', 'int64'],
    ['argmin', 'float64'],
    ['argmin', 'uint32', { indexDType: 'int64' }],
  ])('%s of %s', ([name, dtype, options]) =>
    expectAsReference(calls(name, dtype, 'any', filled([...few, ...few]), options)),
  );

  test('initial takes part, and stands for an empty lane', () =>
    expectAsReference(calls('min', 'float32', 'any', [...few, [[4, 0], 1]], { initial: -0.5 })));

  test('zeros, NaN and ties follow their rules', () =>
    expectAsReference(function* () {
      for (const list of [
        [0, -0],
        [-0, 0],
        [1, NaN, -Infinity, NaN],
        [-Infinity, -Infinity],
        [Infinity],
      ]) {
        yield ['min', arrayOf('float32', list), {}];
        yield ['max', arrayOf('float16', list), {}];
        yield ['argmin', arrayOf('float64', list), {}];
        yield ['argmax', arrayOf('float32', list), {}];
      }
    }));
});

describeOnGpu('any and all', () => {
  test.for([
    ['any', 'float32'],
    ['all', 'complex64'],
    ['all', 'int16'],
  ])('%s of %s', ([name, dtype]) =>
    expectAsReference(calls(name, dtype, 'flags', [...few, ...few])),
  );
});

describeOnGpu('reduce', () => {
  test('keeps the order on any length, shape, axes and layout', () =>
    expectAsReference(function* () {
      yield* calls('reduce', Affine, 'factors', filled([...many, ...severalAxes]), {}, compose);
    }));

  test('applies initial first, and once', () => {
    const options = { initial: { a: 3, b: 7 } };
    return expectAsReference(calls('reduce', Affine, 'factors', few, options, compose));
  });

  test('works with a struct of 128 bytes', () =>
    expectAsReference(calls('reduce', Large, 'spread', smallShapesAndAxes, {}, ends)));

  const last = meaning(cpp`[](short a, short b) { return b ? b : a; }`, (a, b) => b || a);
  const add = (p, q) => [p[0] + q[0], p[1] + q[1], p[2] + q[2], p[3] + q[3]];
  test.for([
    ['a packed struct', Packed, 'any', join],
    ['a vector', 'float32x4', 'small', add],
    ['C++', 'int16', 'flags', last],
    ['another dtype', 'float64', 'any', (a, b) => a + b, { dtype: 'uint8' }],
  ])('works with %s', ([, dtype, kind, operator, options]) =>
    expectAsReference(calls('reduce', dtype, kind, filled(few), options, operator)),
  );
});
