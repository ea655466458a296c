import { expect, test } from 'vitest';
import { agree } from '../src/harness/agreement.js';
import { chart } from '../src/harness/chart.js';
import { measure } from '../src/harness/measure.js';
import { report, suiteTable } from '../src/harness/report.js';
import { bestPeer, localContender } from '../src/harness/suite.js';

const copy = {
  name: 'copy',
  title: 'Copy',
  unit: 'ns',
  calls: 5,
  warmUpBatches: 1,
  timedBatches: 3,
};

/** Runs one case on contenders that give these costs in turn, the first for their warm-up. */
async function run(costs, each = copy, confirmed = 5) {
  const [turns, closed] = [[], []];
  const contenders = Object.entries(costs).map(async ([name, list]) => ({
    name,
    cases: ['copy'],
    run: async () => (turns.push(name), { cost: list.shift(), confirmed }),
    close: async () => void closed.push(name),
  }));
  const start = () => [...contenders, Promise.resolve(undefined)];
  const suite = await measure({ name: 'calls', title: 'Calls', start }, [each]).catch(
    (error) => error,
  );
  return { suite, turns, closed, results: { machine: {}, suites: [suite], skipped: [] } };
}

test('contenders take turns, and the warm-up does not count', async () => {
  const { suite, turns } = await run({ C: [900, 10, 30, 20], 'cuda-ts': [900, 22, 21, 50] });
  expect(turns.join()).toBe('cuda-ts,C,C,cuda-ts,cuda-ts,C,C,cuda-ts');
  expect(suite.rows[0]).toMatchObject({
    costs: { C: { lower: 10, median: 20, upper: 30 }, 'cuda-ts': { median: 22 } },
    ratios: { C: 1.1 },
  });
});

test('in a turn of several batches, the first does not count', async () => {
  const each = { ...copy, warmUpBatches: 0, timedBatches: 4, batchesPerTurn: 2 };
  const { suite } = await run({ 'cuda-ts': [900, 1, 2, 900, 3, 4] }, each);
  expect(suite.rows[0].costs['cuda-ts']).toEqual({ lower: 2, median: 3, upper: 4 });
});

test('work that is not confirmed is an error, and every contender is ended', async () => {
  const { suite, closed } = await run({ C: [1], 'cuda-ts': [1] }, copy, 4);
  expect(suite.message).toBe('cuda-ts did the work of 4 of 5 in copy');
  expect(closed).toEqual(['C', 'cuda-ts']);
});

test('each target is judged, and the best peer, but not one that is absent', async () => {
  const flat = (cost) => Array(4).fill(cost);
  const targets = [
    { of: 'C', times: 1.1 },
    { of: 'C', plus: 40 },
    { of: 'cuda.core', times: 0.5 },
  ];
  const costs = { C: flat(100), 'cuda-ts': flat(120), CuPy: flat(300), koffi: flat(110) };
  const { suite, results } = await run(costs, { ...copy, targets });
  expect(suite.rows[0].verdicts).toEqual([
    { target: '1.1 x C', found: '1.200 x C', holds: false },
    { target: 'C + 40 ns', found: 'C + 20 ns', holds: true },
    { target: '1 x koffi', found: '1.091 x koffi', holds: false },
  ]);
  expect(report(results)).toContain('1 of 3 targets hold.');
});

test('a target about the best peer names it, and replaces that of being the fastest', async () => {
  const flat = (cost) => Array(4).fill(cost);
  const costs = { CUB: flat(50), 'cuda-ts': flat(102), CuPy: flat(300), PyTorch: flat(100) };
  const each = { ...copy, targets: [{ of: bestPeer, times: 1.03 }] };
  expect((await run(costs, each)).suite.rows[0].verdicts).toEqual([
    { target: '1.03 x PyTorch', found: '1.020 x PyTorch', holds: true },
  ]);
  expect((await run({ 'cuda-ts': flat(102) }, each)).suite.rows[0].verdicts).toEqual([]);
});

test.each([
  [994, '0.994 x CuPy, a tie', true],
  [1006, '1.006 x CuPy, a tie', true],
  [1012, '1.012 x CuPy', false],
])('against a peer at 1000, %i is %s', async (cost, found, holds) => {
  const { suite } = await run({ 'cuda-ts': Array(4).fill(cost), CuPy: Array(4).fill(1000) });
  expect(suite.rows[0].verdicts).toMatchObject([{ found, holds }]);
});

test('a contender that lacks a variant runs the case that it is a variant of', async () => {
  const costing = (cost) => () => ({ cost, confirmed: 5 });
  const start = () => [
    Promise.resolve(localContender('C', { copy: costing(1) })),
    Promise.resolve(localContender('cuda-ts', { copy: costing(3), copySync: costing(2) })),
  ];
  const { rows } = await measure({ start }, [{ ...copy, name: 'copySync', variantOf: 'copy' }]);
  expect(rows[0].ratios).toEqual({ C: 2 });
});

test('a case whose results differ is reported and left out, and the next is measured', async () => {
  const giving = (digest) => () => ({ cost: 1, confirmed: 5, digest });
  const start = () => [
    Promise.resolve(localContender('CUB', { sort: giving(1), copy: giving(7) })),
    Promise.resolve(localContender('cuda-ts', { sort: giving(2), copy: giving(7) })),
  ];
  const failures = [];
  const { rows } = await measure({ start }, [{ ...copy, name: 'sort' }, copy], ({ message }) =>
    failures.push(message),
  );
  expect(failures).toEqual(["CUB's result is not cuda-ts's first in sort"]);
  expect(rows.map(({ name }) => name)).toEqual(['copy']);
});

test('a peer that fails loses only its own figure', async () => {
  const giving = (confirmed) => ({ copy: () => ({ cost: 1, confirmed }) });
  const start = () =>
    Object.entries({ 'cuda-ts': 5, CuPy: 0, PyTorch: 5 }).map(async ([name, confirmed]) =>
      localContender(name, giving(confirmed)),
    );
  const failures = [];
  const suite = await measure({ start }, [copy], ({ message }) => failures.push(message));
  expect(failures).toEqual(['CuPy did the work of 0 of 5 in copy']);
  expect(suiteTable(suite)).toMatch(/1\.00 ±0% +\| failed +\| 1\.00 ±0% +\| 1\.000 x PyTorch/);
});

test('sketches agree up to rounding, but never on zeros or NaNs', () => {
  const close = (a, b) => agree({ sketch: a }, { sketch: b });
  expect(close([3, 100], [3.5, 100.1])).toBe(true);
  expect(close([3, 100], [9, 100])).toBe(false);
  expect(close([3, 100], [3, 90])).toBe(false);
  expect(close([0, 0], [0, 0])).toBe(false);
  // JSON turns NaN into null.
  expect(close([null, null], [null, null])).toBe(false);
});

test('a report with no targets does not count them', async () => {
  const { results } = await run({ 'cuda-ts': Array(4).fill(100) });
  expect(report(results)).not.toContain('targets hold');
});

test.each(['ns', 'GB/s'])(
  "the chart puts twice C's cost in %s on the line for that",
  async (unit) => {
    const each = { ...copy, unit, byteLength: 1000 };
    const { suite } = await run({ C: Array(4).fill(100), 'cuda-ts': Array(4).fill(200) }, each);
    const svg = chart([suiteTable(suite)]);
    const [, x] = /<text x="([\d.]+)"[^>]*>2x</.exec(svg);
    expect(svg.split('\n').at(-3)).toContain(`d="M${x} `);
  },
);

test('the report says what a skipped suite lacks', () => {
  const skipped = [{ title: 'Collectives', lacking: 'NCCL' }];
  expect(report({ machine: {}, suites: [], skipped })).toContain(
    'Skipped, with no NCCL: Collectives.',
  );
});
