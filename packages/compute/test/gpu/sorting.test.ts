import { cpp } from '@cuda-ts/compute';
import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy, meaning, sort } from '../reference/index.js';
import { oneIn, pick } from '../../../../test/chance.js';
import { arrayOf } from '../support/host-array.js';
import { Packed } from '../support/operators.js';
import {
  fewLengths,
  fewShapesAndAxes,
  lengths,
  longLength,
  shapesAndAxes,
} from '../support/shapes.js';
import { expectAsReference } from '../support/trial.js';
import { extremesOf, values } from '../support/values.js';

const many = [...lengths.map((length) => [length]), ...shapesAndAxes];
const few = [...fewLengths.map((length) => [length]), ...fewShapesAndAxes];

function* sorts(name, dtype, cases, options = {}) {
  for (const [shape, axis] of cases) {
    yield [name, values(dtype, shape), { axis, descending: oneIn(2), ...options }];
  }
}

describeOnGpu('sort and argsort', () => {
  test.for(['sort', 'argsort'])('%s takes any length, shape, axis and layout', (name) =>
    expectAsReference(sorts(name, 'float32', many)),
  );

  test('sort takes more than 1,024 tiles', () =>
    expectAsReference([['sort', values('float32', longLength, 'spread'), {}]]));

  test.for([
    ['sort', 'bool'],
    ['sort', 'int8'],
    ['sort', 'float16'],
    ['sort', 'uint32'],
    ['sort', 'int64'],
    ['argsort', 'uint8'],
    ['argsort', 'bfloat16'],
    ['argsort', 'int32', { indexDType: 'int64' }],
    ['argsort', 'float64'],
  ])('%s of %s', ([name, dtype, options]) =>
    expectAsReference(function* () {
      const edges = arrayOf(dtype, [...extremesOf(dtype), ...extremesOf(dtype)]);
      for (const descending of [false, true]) yield [name, edges, { descending, ...options }];
      yield* sorts(name, dtype, few, options);
    }),
  );

  test('a NaN is last whatever its sign', () =>
    expectAsReference(function* () {
      for (const length of [33, 20_000]) {
        const flipped = meaning(
          cpp`[](float a) { return __int_as_float(__float_as_int(a) ^ 0x80000000); }`,
          (a) => -a,
        );
        const list = Array.from({ length }, () => pick(extremesOf('float32')));
        yield ['argsort', lazy([arrayOf('float32', list)], flipped, { dtype: 'float32' }), {}];
      }
    }));

  test.for([
    ['sort', 'structs', Packed, (item) => item.last >> 8],
    ['sort', 'numbers', 'float32', (value) => Math.abs(value)],
    ['argsort', 'complex numbers', 'complex64', (z) => z.re - z.im],
  ])('%s orders %s by a key', ([name, , dtype, by]) =>
    expectAsReference(sorts(name, dtype, few, { by })),
  );
});

describeOnGpu('sortByKey', () => {
  test.for([
    ['float32', 'float32'],
    ['uint16', 'complex128'],
    ['uint64', 'uint8'],
  ])('is stable for keys of %s and values of %s', ([keys, payload]) =>
    expectAsReference(function* () {
      for (const [shape, axis] of few) {
        const options = { axis, descending: oneIn(2) };
        yield ['sortByKey', values(keys, shape), values(payload, shape, 'spread'), options];
      }
    }),
  );
});

describeOnGpu('searchSorted', () => {
  test.for([['float32'], ['float16'], ['int64', 'int64']])(
    'finds both sides in %s',
    ([dtype, indexDType]) =>
      expectAsReference(function* () {
        for (const length of [...fewLengths, 2, 3]) {
          for (const side of ['left', 'right']) {
            const x = values(dtype, length);
            const wanted = [...extremesOf(dtype), ...x.data.slice(0, 300)];
            for (const sought of [
              arrayOf(dtype, wanted),
              values(dtype, pick([[], 0, [70, 3, 9]])),
            ]) {
              yield ['searchSorted', sort(x), sought, { side, indexDType }];
            }
          }
        }
      }),
  );
});
