import { cpp, filter } from '@cuda-ts/compute';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy, meaning } from '../reference/index.js';
import { pick } from '../../../../test/chance.js';
import { arrayOf } from '../support/host-array.js';
import { Affine, compose, Packed } from '../support/operators.js';
import { fewLengths, lengths, longLength, shapes } from '../support/shapes.js';
import { expectAsReference, testStream, valuesOf } from '../support/trial.js';
import { values } from '../support/values.js';

const many = [[], ...lengths, ...shapes];
const formsOf = (name) => [name, `${name}Sync`, `${name}.padded`];
const isPositive = (a) => a > 0;

/** Each size with one of the forms of a function. */
function* calls(forms, sizes, makeArguments) {
  for (const size of sizes) yield [pick(forms), ...makeArguments(size)];
}

describeOnGpu('filter and partition', () => {
  const forms = [...formsOf('filter'), 'partition'];

  test.for(['filter', 'filter.padded', 'partition'])(
    '%s takes any length, shape and layout',
    (name) =>
      expectAsReference(calls([name], many, (size) => [values('float32', size), isPositive])),
  );

  test('they take more than 1,024 tiles', () => {
    const x = values('float32', longLength, 'spread');
    return expectAsReference([
      ['filterSync', x, isPositive],
      ['partition', x, isPositive],
    ]);
  });

  test('a mask may keep none, few or all, and broadcasts', () =>
    expectAsReference(
      calls(forms, [...many, ...shapes], (size) => {
        const shape = [size].flat();
        const mask = values('bool', pick([shape, shape, shape.slice(1)]), 'flags');
        return [values('int16', shape, 'spread'), mask];
      }),
    ));

  const isOdd = meaning(cpp`[](long long a) { return a % 2 != 0; }`, (a) => a % 2n !== 0n);
  test.for([
    ['structs', (n) => [values(Packed, n), (item) => item.first > item.last]],
    ['a mask of floats', (n) => [values('complex128', n), values('float16', n, 'flags')]],
    ['C++', (n) => [values('int64', n), isOdd]],
    [
      'lazies',
      (n) => {
        const x = values('uint8', n);
        return [
          lazy([x], (a) => a ^ 1, { dtype: 'uint8' }),
          lazy([x, 99], (a, b) => a > b, { dtype: 'bool' }),
        ];
      },
    ],
  ])('they work with %s', ([, make]) => expectAsReference(calls(forms, fewLengths, make)));

  test('filter queues its work at the call', async () => {
    const stream = testStream();
    using x = stream.uploadSync(Float32Array.of(1, -2, 3));
    const kept = filter(stream, x, isPositive);
    stream.fill(x, 9);
    expect([...(await valuesOf(await kept))]).toEqual([1, 3]);
  });
});

describeOnGpu('nonzero', () => {
  test('gives flat indices for any length, shape and layout', () =>
    expectAsReference(
      calls(formsOf('nonzero'), many, (size) => [values('float32', size, 'flags')]),
    ));

  test.for(['bool', 'complex64'])('gives int64 indices for %s', (dtype) =>
    expectAsReference(
      calls(['nonzero', 'nonzeroSync'], fewLengths, (size) => [
        values(dtype, size, 'flags'),
        { indexDType: 'int64' },
      ]),
    ),
  );
});

describeOnGpu('unique', () => {
  test.for([
    ['float32', many],
    ['uint8', fewLengths],
    ['int64', fewLengths],
  ])('gives the sorted distinct values of %s', ([dtype, sizes]) =>
    expectAsReference(calls(formsOf('unique'), sizes, (size) => [values(dtype, size)])),
  );

  test('keeps one NaN and one zero', () =>
    expectAsReference([['unique', arrayOf('float32', [NaN, 0, 1, -0, NaN, 0, -1])]]));
});

describeOnGpu('reduceByKey', () => {
  const forms = formsOf('reduceByKey');

  test('sums runs of any lengths', () =>
    expectAsReference(
      calls(forms, [...lengths, ...lengths], (n) => [
        values('float32', n, 'runs'),
        values('float32', n, 'terms'),
      ]),
    ));

  test('takes NaN for NaN, and -0 for 0', () => {
    const keys = arrayOf('float32', [NaN, NaN, -0, 0, 1, 0, -0, NaN]);
    return expectAsReference([['reduceByKey', keys, values('float32', 8, 'small')]]);
  });

  test.for([
    ['keeps the order', 'int32', Affine, 'factors', { op: compose }],
    ['widens a sum', 'uint64', 'int8', 'any', {}],
    ['finds maxima', 'uint8', 'float64', 'any', { op: 'max' }],
  ])('%s', ([, keys, dtype, kind, options]) =>
    expectAsReference(
      calls(forms, [...fewLengths, ...fewLengths], (n) => [
        values(keys, n, 'runs'),
        values(dtype, n, kind),
        options,
      ]),
    ),
  );
});
