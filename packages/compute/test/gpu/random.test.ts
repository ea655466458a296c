import { Random } from '@cuda-ts/compute';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { differenceOf } from '../support/compare.js';
import { floats } from '../support/dtypes.js';
import { layoutNames, newView, read } from '../support/layouts.js';
import { testStream, valuesOf } from '../support/trial.js';

const count = 2 ** 18;
const draw = (random, [kind, dtype, options], shape = count) =>
  valuesOf(random[kind](testStream(), shape, dtype, options));
const differenceBetween = (data, actual) =>
  data.length === actual.length ? differenceOf({ shape: [data.length], data }, actual) : 'lengths';

const average = (data, of = (value, _index) => value) =>
  data.reduce((total, value, i) => total + of(value, i), 0) / data.length;
const extentOf = (data) => [
  data.reduce((a, b) => (b < a || Number.isNaN(b) ? b : a)),
  data.reduce((a, b) => (b > a ? b : a)),
];

/** Within five standard errors, for a statistic whose terms have that variance. */
function expectAbout(name, found, wanted, variance) {
  const errors = Math.abs(found - wanted) / Math.sqrt(variance / count);
  expect(errors, `${name} is ${found}, and should be about ${wanted}`).toBeLessThan(5);
}

const distributions = [
  ['uniform', 'float16'],
  ['uniform', 'float32'],
  ['uniform', 'float64'],
  ['normal', 'float32'],
  ['normal', 'float64'],
  ['integers', 'uint8', { high: 200 }],
  ['integers', 'int64', { low: -5n, high: 2n ** 62n }],
];

describeOnGpu('distributions', () => {
  test.for(floats)('uniform %s fills [0, 1) evenly', async (dtype) => {
    const data = await draw(new Random(1), ['uniform', dtype]);
    const [least, greatest] = extentOf(data);
    expect(least).toBeGreaterThanOrEqual(0);
    expect(greatest).toBeLessThan(1);
    // A half rounds values across the edge of a bin.
    const slack = { float16: 2, bfloat16: 8 }[dtype] ?? 1;
    for (let bin = 0; bin < 8; bin++) {
      const share = average(data, (value) => Number(Math.floor(value * 8) === bin));
      expectAbout(`The share of bin ${bin}`, share, 1 / 8, (7 / 64) * slack);
    }
    for (const lag of [1, 2, 4, 1024]) {
      const product = average(data, (value, i) => (value - 0.5) * (data.at(i - lag) - 0.5));
      expectAbout(`The covariance at ${lag}`, product, 0, 1 / 144);
    }
  });

  test.for([
    ['float16', 1, 1 + 2 ** -9],
    ['bfloat16', -3, 5],
    ['float32', 2 ** 24 - 4, 2 ** 24],
    ['float32', -3e38, 3e38],
    ['float64', 1, 1 + 2 ** -51],
    ['float64', -1.7e308, 1.7e308],
  ])('uniform %s stays in [%d, %d) after rounding', async ([dtype, low, high]) => {
    const [least, greatest] = extentOf(
      await draw(new Random(2), ['uniform', dtype, { low, high }]),
    );
    expect(least).toBeGreaterThanOrEqual(low);
    expect(greatest).toBeLessThan(high);
    expect(greatest).toBeGreaterThan(least);
  });

  test('uniform float64 has more bits than a word', async () => {
    const data = await draw(new Random(3), ['uniform', 'float64']);
    expectAbout(
      'Bit 50',
      average(data, (value) => Math.floor(value * 2 ** 50) % 2),
      0.5,
      0.25,
    );
  });

  test.for(['float16', 'float32', 'float64'])(
    'normal %s has the moments and tails',
    async (dtype) => {
      const drawn = await draw(new Random(4), ['normal', dtype, { mean: 3, std: 2 }]);
      const data = Float64Array.from(drawn, (value) => (value - 3) / 2);
      expectAbout('The mean', average(data), 0, 1);
      expectAbout(
        'The variance',
        average(data, (z) => z ** 2),
        1,
        2,
      );
      expectAbout(
        'The skewness',
        average(data, (z) => z ** 3),
        0,
        15,
      );
      expectAbout(
        'The kurtosis',
        average(data, (z) => z ** 4),
        3,
        96,
      );
      expectAbout(
        'The tail',
        average(data, (z) => Number(Math.abs(z) > 3)),
        0.0027,
        0.0027,
      );
      expectAbout(
        'The covariance',
        average(data, (z, i) => z * data.at(i - 1)),
        0,
        1,
      );
    },
  );

  test.for([
    ['int8', -128, 128],
    ['uint16', 7, 8],
    ['int32', -3, 4],
    ['uint64', 2n ** 64n - 5n, 2n ** 64n],
  ])('integers of %s reach both ends of [%s, %s)', async ([dtype, low, high]) => {
    const data = await draw(new Random(5), ['integers', dtype, { low, high }]);
    expect(extentOf(data).map(BigInt)).toEqual([BigInt(low), BigInt(high) - 1n]);
  });

  // A remainder would favour the first third, and a product the multiples of 3.
  test.for([
    ['uint32', 3 * 2 ** 30],
    ['uint64', 3n * 2n ** 62n],
  ])('integers of %s have no bias in a wide range', async ([dtype, high]) => {
    const data = await draw(new Random(6), ['integers', dtype, { high }]);
    expectAbout(
      'The first third',
      average(data, (value) => Number(value < Number(high) / 3)),
      1 / 3,
      2 / 9,
    );
    expectAbout(
      'The multiples of 3',
      average(data, (value) => Number(BigInt(value) % 3n === 0n)),
      1 / 3,
      2 / 9,
    );
  });
});

describeOnGpu('a sequence', () => {
  test.for(distributions)('of %s %s does not depend on how it is drawn', async (distribution) => {
    const sizes = [3, 5, 0, 1, 2, 1025, 7, 20_001];
    const total = sizes.reduce((a, b) => a + b);
    const whole = await draw(new Random(7), distribution, total);
    const [random, parts] = [new Random(7n), []];
    for (const size of sizes) parts.push(...(await draw(random, distribution, size)));
    expect(differenceBetween(whole, parts)).toBeUndefined();
    expect(Number(random.position)).toBe(total);

    random.position = 1001;
    const again = await draw(random, distribution, [9, 11]);
    expect(differenceBetween(whole.slice(1001, 1100), again)).toBeUndefined();
  });

  test.for(distributions)(
    'of %s %s fills an into of any layout in C order',
    async (distribution) => {
      const [[kind, dtype, options], shape, stream] = [distribution, [5, 33, 7], testStream()];
      const wanted = await draw(new Random(8), distribution, shape);
      for (const layout of layoutNames) {
        const into = newView(stream, dtype, shape, layout);
        expect(new Random(8)[kind](stream, shape, dtype, { ...options, into })).toBe(into);
        const { data, strayByte } = await read(stream, into);
        expect([differenceBetween(wanted, data), strayByte()], layout).toEqual([undefined, -1]);
      }
    },
  );

  test('depends on all of the seed and of the position', async () => {
    const seen = new Set();
    const seeds = [0n, 1n, 2n ** 32n, 2n ** 63n];
    const positions = [0, 2 ** 32, 2 ** 34, 2 ** 50];
    for (const seed of seeds) {
      for (const position of positions) {
        const random = Object.assign(new Random(seed), { position });
        for (const value of await draw(random, ['uniform', 'float64'], 100)) seen.add(value);
      }
    }
    expect(seen.size).toBe(seeds.length * positions.length * 100);
  });

  test.for(distributions)(
    'of %s %s starts in a graph as on a stream, and goes on',
    async (each) => {
      const [[kind, dtype, options], stream] = [each, testStream()];
      const [captured, plain] = [new Random(9), new Random(9)];
      let results;
      using definition = stream.capture((builder) => {
        results = [1001, 1001].map((size) => captured[kind](builder, size, dtype, options));
      });
      using graph = definition.instantiate();
      const runs = [];
      for (let run = 0; run < 3; run++) {
        graph.launch(stream);
        for (const result of results) runs.push((await read(stream, result)).data);
      }
      expect(
        differenceBetween(await draw(plain, each, 2002), [...runs[0], ...runs[1]]),
      ).toBeUndefined();
      // What the generator gives next must not repeat a run either.
      runs.push(await draw(captured, each, 1001));
      for (const [i, run] of runs.entries()) {
        for (const earlier of runs.slice(0, i)) {
          expect(run.filter((value, j) => value === earlier[j]).length, `draw ${i}`).toBeLessThan(
            30,
          );
        }
      }
    },
  );
});
