import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy } from '../reference/index.js';
import { oneIn, pick } from '../../../../test/chance.js';
import { HostArray } from '../support/host-array.js';
import { fewLengths, fewShapesAndAxes, lengths, shapesAndAxes } from '../support/shapes.js';
import { expectAsReference } from '../support/trial.js';
import { values } from '../support/values.js';

const ksUpTo = (length) => [...[0, 1, 32, 33, 256, 257].filter((k) => k < length), length];
const few = [...fewLengths.map((length) => [[length], -1]), ...fewShapesAndAxes];

function* calls(dtype, cases, choose, options = {}) {
  for (const [shape, axis] of cases) {
    for (const k of choose(ksUpTo(shape.at(axis)))) {
      yield ['topk', values(dtype, shape), k, { axis, smallest: oneIn(2), ...options }];
    }
  }
}

const oneOf = (ks) => [pick(ks.slice(1)) ?? 0];

describeOnGpu('topk', () => {
  test('takes any k', () => expectAsReference(calls('float32', few, (ks) => ks)));

  test('takes any length, shape, axis and layout', () => {
    const cases = [...lengths.map((length) => [[length], 0]), ...shapesAndAxes];
    return expectAsReference(calls('float32', cases, oneOf));
  });

  test.for([
    ['rising', (i) => i],
    ['falling', (i) => -i],
    ['equal', () => 7],
    ['NaN', () => NaN],
    ['-Infinity', () => -Infinity],
  ])('takes values that are all %s', ([, valueAt]) =>
    expectAsReference(function* () {
      const x = new HostArray('float32', [100_003], valueAt);
      for (const k of [1, 33, 256, 257]) {
        for (const smallest of [false, true]) yield ['topk', x, k, { smallest }];
      }
    }),
  );

  test.for([['uint8'], ['bfloat16'], ['int32', 'int64'], ['uint64'], ['float64']])(
    'of %s',
    ([dtype, indexDType]) => expectAsReference(calls(dtype, few, oneOf, { indexDType })),
  );

  test('reads a lazy', () =>
    expectAsReference([['topk', lazy([values('float32', [9, 5000])], (a) => Math.abs(a)), 10]]));
});
