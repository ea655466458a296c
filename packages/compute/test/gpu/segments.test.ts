import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { oneIn } from '../../../../test/chance.js';
import { arrayOf } from '../support/host-array.js';
import { Affine, compose, join, Packed } from '../support/operators.js';
import { fewSegmentations, longLength, offsetsOf, segmentations } from '../support/shapes.js';
import { expectAsReference, expectRejections } from '../support/trial.js';
import { values } from '../support/values.js';

function* calls(name, dtype, kind, cases, options = {}, ...operator) {
  for (const [length, offsets] of cases) {
    yield [name, values(dtype, length, kind), ...operator, { offsets, ...options }];
  }
}

const long = () => [[longLength, offsetsOf(longLength, 'skewed')]];
const full = { hasEmpty: false };

describeOnGpu('reductions of segments', () => {
  test('sum takes segments of any sizes', () =>
    expectAsReference(calls('sum', 'float32', 'terms', [...segmentations(), ...long()])));

  test('reduce keeps the order, with initial first in each', () => {
    const options = { initial: { a: 3, b: 7 } };
    return expectAsReference(calls('reduce', Affine, 'factors', segmentations(), options, compose));
  });

  test.for([
    ['sum', 'int16', 'any', { dtype: 'uint64' }],
    ['product', 'float64', 'factors', { dtype: 'int64' }],
    ['any', 'uint8', 'flags', { dtype: 'uint32' }],
    ['max', 'float32', 'any', full],
    ['argmin', 'bfloat16', 'any', full],
  ])('%s of %s', ([name, dtype, kind, offsets]) =>
    expectAsReference(calls(name, dtype, kind, fewSegmentations(offsets))),
  );

  test('reduce needs no initial if none is empty', () =>
    expectAsReference(calls('reduce', Packed, 'any', fewSegmentations(full), {}, join)));

  test.for(['mean', 'variance'])('%s is NaN for an empty one', (name) =>
    expectAsReference(calls(name, 'int32', 'small', fewSegmentations()), { tolerance: 1e-9 }),
  );

  test('an empty one rejects the wait where it has no result', () => {
    const cases = [[5, arrayOf('int32', [0, 2, 2, 5])]];
    return expectRejections('ERR_INVALID_ARG_VALUE', [
      ...calls('max', 'float32', 'any', cases),
      ...calls('argmin', 'bfloat16', 'any', cases),
      ...calls('reduce', Packed, 'any', cases, {}, join),
    ]);
  });
});

describeOnGpu('scans of segments', () => {
  test('a sum takes segments of any sizes', () =>
    expectAsReference(calls('scan', 'float32', 'terms', [...segmentations(), ...long()])));

  test.for([false, true])(
    'each keeps its order and starts from initial, exclusive: %s',
    (exclusive) => {
      const options = { op: compose, exclusive, initial: { a: 3, b: 7 } };
      return expectAsReference(calls('scan', Affine, 'factors', segmentations(), options));
    },
  );

  test("an exclusive one starts each from the operator's identity", () => {
    const cases = fewSegmentations({ dtype: 'int64' });
    return expectAsReference(calls('scan', 'int8', 'any', cases, { op: 'min', exclusive: true }));
  });
});

describeOnGpu('sorts of segments', () => {
  test.for(['sort', 'argsort'])('%s takes segments of any sizes', (name) =>
    expectAsReference(function* () {
      for (const [length, offsets] of segmentations()) {
        yield [name, values('float32', length), { offsets, descending: oneIn(2) }];
      }
    }),
  );

  test('sortByKey moves the values with their keys', () =>
    expectAsReference(function* () {
      for (const [length, offsets] of fewSegmentations({ dtype: 'uint64' })) {
        yield ['sortByKey', values('int64', length), values(Packed, length, 'spread'), { offsets }];
      }
    }));
});

describeOnGpu('bad offsets', () => {
  test.for(['sum', 'scan', 'sort', 'argsort'])('reject the wait after %s', (name) => {
    const manyWithOneBad = Array.from({ length: 5000 }, (_, i) => (i === 4000 ? 7 : 2 * i));
    const cases = [
      [10, [0, 7, 3, 10]],
      [10, [-1, 4, 10]],
      [10, [0, 4, 11]],
      [10, [11]],
      [0, [0, 1]],
      [20_000, [0, 2 ** 31 - 1, 20_000]],
      [20_000, [20_000, -(2 ** 31), 0]],
      [20_000, manyWithOneBad],
    ].map(([length, bounds]) => [length, arrayOf('int32', bounds)]);
    return expectRejections('ERR_OUT_OF_BOUNDS', calls(name, 'float32', 'any', cases));
  });

  test('are not cut to 32 bits', () => {
    const cases = [2n ** 32n + 4n, 2n ** 63n + 4n].map((end) => [10, arrayOf('uint64', [0, end])]);
    return expectRejections('ERR_OUT_OF_BOUNDS', calls('sum', 'int16', 'any', cases));
  });
});
