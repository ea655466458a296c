import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy } from '../reference/index.js';
import { below, pick } from '../../../../test/chance.js';
import { arrayOf, HostArray } from '../support/host-array.js';
import { Packed } from '../support/operators.js';
import { fewLengths, fewShapesAndAxes, lengths, shapesAndAxes } from '../support/shapes.js';
import { expectAsReference } from '../support/trial.js';
import { indices, values } from '../support/values.js';

const flat = (counts) => counts.map((count) => [[pick([1, 50, 100_000])], 0, [count]]);
const shaped = (cases) =>
  cases.map(([shape, axis]) => {
    const extent = shape.at(axis);
    return [shape, axis, extent ? pick([[], [0], [1], [extent + 1], [2, 3]]) : [0]];
  });

const spliced = (shape, axis, extents) =>
  shape.toSpliced(axis < 0 ? axis + shape.length : axis, 1, ...extents);

/** Each makes a call from the array, its axis, and a source of indices of any shape. */
const makers = {
  gather: (x, axis, extents, chosen) => [x, chosen(extents), { axis }],
  gatherAlong: (x, axis, extents, chosen) => [
    x,
    chosen(x.shape.with(axis, extents[0] ?? 1)),
    { axis },
  ],
  scatter(into, axis, extents, chosen) {
    const shape = spliced(into.shape, axis, extents);
    const given = values(into.dtype, pick([shape, shape, shape, shape.slice(1), []]), 'spread');
    return [given, chosen(extents), { axis, into }];
  },
};

function* calls(name, dtype, cases, choose) {
  for (const [shape, axis, extents] of cases) {
    const chosen = (each) => choose(each, shape.at(axis));
    yield [name, ...makers[name](values(dtype, shape, 'spread'), axis, extents, chosen)];
  }
}

for (const name of Object.keys(makers)) {
  describeOnGpu(name, () => {
    test('takes any length, shape, axis and layout, with repeated indices', () => {
      const cases = [...flat(lengths), ...shaped(shapesAndAxes), ...shaped(shapesAndAxes)];
      return expectAsReference(
        calls(name, 'float32', cases, (shape, limit) => indices('int32', shape, limit)),
      );
    });

    test.for([
      ['uint8', 'bool'],
      ['int16', Packed],
      ['uint32', 'complex128'],
      ['int64', 'float16'],
    ])('takes indices of %s', ([indexType, dtype]) => {
      const cases = [...flat(fewLengths), ...shaped(fewShapesAndAxes)];
      return expectAsReference(
        calls(name, dtype, cases, (shape, limit) => indices(indexType, shape, limit)),
      );
    });

    test.for([
      ['int32', 'float32', (limit) => [-1, limit, 2 ** 31 - 1, -(2 ** 31)]],
      ['int64', 'float16', () => [2n ** 32n, -(2n ** 32n), 2n ** 62n, -(2n ** 63n)]],
    ])(
      'rejects the wait for a wrong index of %s, and does the rest',
      ([indexType, dtype, wrong]) => {
        const cases = [
          [[5], 0, [3]],
          [[0], 0, [2]],
          [[9000], 0, [20_000]],
          [[7, 40, 3], 1, [50]],
        ];
        const choose = (shape, limit) =>
          new HostArray(indexType, shape, (i) =>
            i % 97 === 1 ? pick(wrong(limit)) : below(limit),
          );
        return expectAsReference(calls(name, dtype, cases, choose), {
          rejects: 'ERR_OUT_OF_BOUNDS',
        });
      },
    );
  });
}

describeOnGpu('indexing', () => {
  test('reads lazies', () => {
    const negated = lazy([values('float32', 4)], (a) => -a);
    const at = arrayOf('int32', [3, 0, 3, 1]);
    return expectAsReference([
      ['gather', negated, at, {}],
      ['scatter', negated, at, { into: values('float32', 6) }],
    ]);
  });
});
