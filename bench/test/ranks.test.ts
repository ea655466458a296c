import { expect, test, vi } from 'vitest';
import { together } from '../src/harness/ranks.js';

const rankWith = (cost, confirmed = 5) => ({
  name: 'C',
  cases: ['copy'],
  run: vi.fn(async () => ({ cost, confirmed })),
  close: vi.fn(async () => {}),
});
const started = (...ranks) => together(ranks.map(async (rank) => rank));

test('all ranks run and end, and the cost is that of the first', async () => {
  const ranks = [rankWith(10), rankWith(99)];
  const contender = await started(...ranks);
  expect(await contender.run('copy', 5)).toEqual({ cost: 10, confirmed: 5 });
  await contender.close();
  for (const { run, close } of ranks) {
    expect([run.mock.calls, close.mock.calls]).toEqual([[['copy', 5]], [[]]]);
  }
});

test('work that another rank does not confirm is not confirmed', async () => {
  const contender = await started(rankWith(10), rankWith(10, 0));
  expect(await contender.run('copy', 5)).toMatchObject({ confirmed: 0 });
});

test('if one cannot start, the others are ended', async () => {
  const first = rankWith(10);
  await expect(started(first, Promise.reject(new Error('No start')))).rejects.toThrow('No start');
  expect(first.close).toHaveBeenCalledOnce();
});
