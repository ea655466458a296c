import { perform, runAsync, runSync } from '@cuda-ts/core/steps';
import { expect, test } from 'vitest';
import { below, oneIn } from '../../../test/chance.js';
import { Cache } from '../dist/engine/cache.js';

const devices = [{ ordinal: 0 }, { ordinal: 1 }];
const [device] = devices;

function newCache(policy = {}) {
  const released = [];
  return { released, cache: new Cache({ release: (value) => released.push(value), ...policy }) };
}

const atOnce = (value) => () => perform({ block: () => value });

/** A `make` that waits until the test settles it. */
function slowly() {
  const runs = [];
  const start = () => new Promise((resolve, reject) => runs.push({ resolve, reject }));
  return { runs, make: () => perform({ block: () => 'blocking', start }) };
}

test('keeps the most recently used values that fit, for each device, and releases each other once', () => {
  const capacity = 10;
  const { cache, released } = newCache({ capacity, weightOf: ({ weight }) => weight });
  const [models, dropped] = [[[], []], []];
  for (let i = 0; i < 1000; i++) {
    const [ordinal, key] = [below(2), String(below(12))];
    const model = models[ordinal];
    const fresh = { key, i, weight: oneIn(30) ? 11 : 1 + below(3) };
    const at = model.findIndex((each) => each.key === key);
    model.push(at < 0 ? fresh : model.splice(at, 1)[0]);
    while (model.length > 1 && model.reduce((sum, { weight }) => sum + weight, 0) > capacity)
      dropped.push(model.shift());
    expect(runSync(cache.obtain(devices[ordinal], key, atOnce(fresh)))).toBe(model.at(-1));
  }
  expect(released).toEqual(dropped);
  cache.clear();
  expect(new Set(released.slice(dropped.length))).toEqual(new Set(models.flat()));
  expect(cache.get(device, models[0][0].key)).toBeUndefined();
});

test('callers that wait at once share one make, on each device', async () => {
  const [{ cache }, { runs, make }] = [newCache(), slowly()];
  const results = [0, 0, 1].map((ordinal) => runAsync(cache.obtain(devices[ordinal], 'a', make)));
  runs.forEach(({ resolve }, i) => resolve(i + 1));
  expect(await Promise.all(results)).toEqual([1, 1, 2]);
});

test('a failure reaches all who wait, and is not kept', async () => {
  const [{ cache }, { runs, make }] = [newCache(), slowly()];
  const results = [1, 2].map(() => runAsync(cache.obtain(device, 'a', make)));
  const reason = new Error('No');
  runs[0].reject(reason);
  expect(await Promise.allSettled(results)).toEqual(
    results.map(() => ({ status: 'rejected', reason })),
  );
  expect(runSync(cache.obtain(device, 'a', atOnce(1)))).toBe(1);
});

test('a caller that blocks makes its own value, and the late one is released', async () => {
  const [{ cache, released }, { runs, make }] = [newCache(), slowly()];
  const waiting = runAsync(cache.obtain(device, 'a', make));
  expect(runSync(cache.obtain(device, 'a', make))).toBe('blocking');
  runs[0].resolve('late');
  expect([await waiting, released]).toEqual(['blocking', ['late']]);
});

test('a value whose callers have all given up is kept for the next', async () => {
  const [{ cache, released }, { runs, make }] = [newCache(), slowly()];
  const controller = new AbortController();
  const aborted = runAsync(cache.obtain(device, 'a', make), controller.signal);
  controller.abort();
  await expect(aborted).rejects.toBe(controller.signal.reason);
  runs[0].resolve('made');
  await expect.poll(() => cache.get(device, 'a')).toBe('made');
  expect(released).toEqual([]);
});
