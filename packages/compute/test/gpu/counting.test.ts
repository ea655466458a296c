import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { lazy, linspace, unique } from '../reference/index.js';
import { pick } from '../../../../test/chance.js';
import { arrayOf, HostArray } from '../support/host-array.js';
import { fewLengths, lengths, longLength, shapes } from '../support/shapes.js';
import { expectAsReference, expectRejections } from '../support/trial.js';
import { extremesOf, indices, values } from '../support/values.js';

const many = [[], ...lengths, ...shapes];
const binCounts = [1, 2, 255, 256, 257, 4096, 8193, 12_289, 100_000];

describeOnGpu('bincount', () => {
  test('takes any length, shape and layout', () =>
    expectAsReference(function* () {
      for (const size of [...many, longLength]) {
        const bins = pick(binCounts);
        yield ['bincount', indices('int32', size, bins), { bins }];
      }
    }));

  test.for(['bool', 'uint8', 'int16', 'uint64'])('takes any number of bins for %s', (dtype) =>
    expectAsReference(function* () {
      for (const bins of binCounts) {
        for (const size of [0, 100_003]) yield ['bincount', indices(dtype, size, bins), { bins }];
      }
    }),
  );

  test('reads a lazy', () => {
    const lowBits = lazy([values('int32', [300, 70])], (a) => a & 15, { dtype: 'int32' });
    return expectAsReference([['bincount', lowBits, { bins: 16 }]]);
  });

  test('rejects the wait for a value that has no bin', () =>
    expectRejections('ERR_OUT_OF_BOUNDS', function* () {
      for (const [dtype, bins, bad] of [
        ['int32', 256, 256],
        ['int32', 100_000, 100_000],
        ['int32', 100_000, -1],
        ['int16', 100_000, -1],
        ['uint8', 255, 255],
        ['bool', 1, true],
        ['uint64', 4, 2n ** 32n],
        ['uint64', 4, 2n ** 63n],
      ]) {
        yield [
          'bincount',
          new HostArray(dtype, [20_000], (i) => (i === 19_998 ? bad : 0)),
          { bins },
        ];
      }
    }));
});

describeOnGpu('histogram', () => {
  const ranges = [
    [-1, 1],
    [0, 2],
    [-100.1, 33.3],
    [0.1, 0.7],
    [-1e4, 1e5],
  ];

  test.for([
    ['float32', [...many, longLength]],
    ['float16', fewLengths],
    ['int8', fewLengths],
    ['int64', fewLengths],
  ])('counts %s in equal bins', ([dtype, sizes]) =>
    expectAsReference(function* () {
      for (const size of sizes) {
        yield ['histogram', values(dtype, size), { bins: pick(binCounts), range: pick(ranges) }];
      }
    }),
  );

  test("puts a value at or beside an edge in NumPy's bin", () =>
    expectAsReference(function* () {
      for (const [start, stop] of ranges) {
        for (const bins of [1, 3, 10, 256, 100_000]) {
          const { data } = linspace({ start, stop, count: bins + 1 }, 'float64');
          const near = [...data].flatMap((edge) =>
            [1, 1 - 2 ** -53, 1 + 2 ** -52].map((by) => edge * by),
          );
          const x = arrayOf('float64', [...near, ...extremesOf('float64')]);
          yield ['histogram', x, { bins, range: [start, stop] }];
        }
      }
    }));

  test.for(['float32', 'uint16'])('counts %s between given edges', (dtype) =>
    expectAsReference(function* () {
      for (const count of binCounts) {
        const x = values(dtype, pick([0, 33, 8193, 100_003, [300, 70]]), 'spread');
        const inner = [
          ...x.data.slice(0, count >> 1),
          ...values('float64', count >> 1, 'spread').data,
        ];
        yield ['histogram', x, { bins: unique(arrayOf('float64', [...inner, -1, 2])) }];
      }
      const edges = arrayOf('float64', [-Infinity, 0, 1, 1, 2, Infinity]);
      yield ['histogram', arrayOf(dtype, [...extremesOf(dtype), 2]), { bins: edges }];
    }),
  );
});
