// Closed memory that a window still holds. Node tells of a window's end only some turns after the
// collection, which is too late for an allocation that has failed. So this collects ahead of that.
import { setImmediate } from 'node:timers/promises';
import { holdWaitsFor } from '../context/waiting.js';
import { collectGarbage } from './collection.js';

/** Node's finalizer and then our message each take up to two. */
const turnsToRelease = 4;
/** By pool, the bytes that have been closed under windows since the last collection. */
const lingering = new WeakMap<object, number>();

async function releaseDeadWindows(): Promise<void> {
  await setImmediate();
  collectGarbage();
  // The engine releases ArrayBuffers in the background, and finishes that before it collects again.
  collectGarbage();
  for (let turn = 0; turn < turnsToRelease; turn++) await setImmediate();
}

/** Without a `maxSize`, the engine's own pace is quick enough. */
export function noteClosedUnderWindow(
  pool: { readonly maxSize: number | undefined },
  byteLength: number,
): void {
  if (pool.maxSize === undefined) return;
  const total = (lingering.get(pool) ?? 0) + byteLength;
  const isDue = total >= pool.maxSize / 4;
  lingering.set(pool, isDue ? 0 : total);
  if (isDue) holdWaitsFor(releaseDeadWindows);
}
