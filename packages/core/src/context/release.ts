import { warnOfCleanUp } from '../common/lifetime.js';
import type { Context } from './context.js';

interface Deferred {
  readonly context: Context;
  readonly isIdle: () => boolean;
  readonly release: () => void;
}

const sweepMilliseconds = 50;
const deferred = new Set<Deferred>();
let timer: NodeJS.Timeout | undefined;

/** Releases one entry, or moves it to the back of the line. */
function attempt(entry: Deferred): void {
  deferred.delete(entry);
  entry.context.cleanUp(() => {
    if (entry.isIdle()) entry.release();
    else deferred.add(entry);
  });
}

function sweep(most: number): void {
  for (let left = Math.min(most, deferred.size); left > 0; left--) {
    const [oldest] = deferred;
    try {
      if (oldest) attempt(oldest);
    } catch (error) {
      warnOfCleanUp(error);
    }
  }
}

function scheduleSweep(): void {
  if (timer || deferred.size === 0) return;
  timer = setTimeout(() => {
    timer = undefined;
    sweep(Infinity);
    scheduleSweep();
  }, sweepMilliseconds).unref();
}

/** Releases something once the GPU is done with it. This never blocks or keeps the process up. */
export function releaseWhenIdle(
  context: Context,
  isIdle: () => boolean,
  release: () => void,
): void {
  // A loop that never yields gets no timer, so each newcomer pays for two that came before.
  sweep(2);
  attempt({ context, isIdle, release });
  scheduleSweep();
}
