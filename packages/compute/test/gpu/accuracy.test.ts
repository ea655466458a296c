import { mean, scan, sum, variance } from '@cuda-ts/compute';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { sameBytes } from '../../../../test/support.js';
import { fraction } from '../../../../test/chance.js';
import { differenceOf } from '../support/compare.js';
import { arrayOf, HostArray } from '../support/host-array.js';
import { upload } from '../support/layouts.js';
import { expectedOf, Findings, testStream, Trial, valuesOf } from '../support/trial.js';

const size = 3 * 2 ** 21;
// Equal terms round the same way each time, which is the worst for a sum from left to right.
const terms = { random: fraction, equal: () => 0.1 };
const ragged = () => ({ offsets: arrayOf('int32', [0, 3, 3, 5000, size - 70_000, size]) });

const cases = [
  ['sum', 'all', [size], () => ({})],
  ['sum', 'rows', [3, size / 3], () => ({ axis: 1 })],
  ['sum', 'narrow columns', [size / 3, 3], () => ({ axis: 0 })],
  ['sum', 'wide columns', [size / 1024, 1024], () => ({ axis: 0 })],
  ['sum', 'segments', [size], ragged],
  ['mean', 'all', [size], () => ({})],
  ['scan', 'all', [size], () => ({})],
  ['scan', 'columns', [size / 64, 64], () => ({ axis: 0 })],
  ['scan', 'segments', [size], ragged],
];

describeOnGpu('float32 totals', () => {
  test.for(cases)('%s of %s is about as accurate as pairwise summation', async (each) => {
    const [[name, , shape, options], findings] = [each, new Findings()];
    for (const [kind, term] of Object.entries(terms)) {
      const x = new HostArray('float32', shape, term);
      const exact = expectedOf([name, x, { ...options(), dtype: 'float64' }]);
      using trial = new Trial(testStream(), [name, x, options()]);
      // Pairwise summation's bound is 23 roundings here. From left to right it is off by percents.
      await findings.add(`${kind} terms: ${String(trial)}`, async () =>
        differenceOf(exact, await valuesOf(trial.start()), 32 * 2 ** -24),
      );
    }
    findings.expectNone();
  });

  test('a variance survives a large mean', async () => {
    const x = new HostArray('float32', [2 ** 20], () => 10_000 + fraction());
    const [exact] = expectedOf(['variance', x, { dtype: 'float64' }]).data;
    const view = upload(testStream(), x);
    const [found] = await valuesOf(variance(testStream(), view));
    expect(found / exact).toBeCloseTo(1, 2);
  });

  test.for(Object.entries({ sum, mean, variance, scan }))(
    '%s gives the same bits on every run, on any stream',
    async ([, total]) => {
      const stream = testStream();
      using other = stream.device.createStream();
      using x = stream.uploadSync(new Float32Array(size).map(() => (fraction() - 0.5) * 1e4));
      const runs = Array.from({ length: 12 }, (_, i) => (i % 2 ? stream : other));
      const [first, ...rest] = await Promise.all(
        runs.map((on) => {
          using result = total(on, x);
          return on.download(result);
        }),
      );
      expect(rest.filter((each) => !sameBytes(each, first)).length).toBe(0);
    },
  );
});
