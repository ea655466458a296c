import { Fifo } from '../common/fifo.js';
import { warnOfCleanUp } from '../common/lifetime.js';
import type { Context } from './context.js';
import type { Mark } from './mark.js';

interface Deferred {
  readonly context: Context;
  readonly isIdle: () => boolean;
  readonly release: () => void;
}

const sweepMilliseconds = 50;
/** Few enough to take a millisecond or two. */
const mostPerSweep = 1000;
const deferred = new Fifo<Deferred>();
let timer: NodeJS.Timeout | undefined;

/** Releases one entry, or moves it to the back of the line. */
function attempt(entry: Deferred): void {
  entry.context.cleanUp(() => {
    if (entry.isIdle()) entry.release();
    else deferred.push(entry);
  });
}

/** Releases what it can of the oldest entries, without waiting for the timer. */
export function sweep(most = Infinity): void {
  // A release can itself sweep, and so empty the line.
  for (let left = Math.min(most, deferred.size); left > 0 && deferred.size > 0; left--) {
    try {
      attempt(deferred.shift() as Deferred);
    } catch (error) {
      warnOfCleanUp(error);
    }
  }
}

function scheduleSweep(): void {
  if (timer || deferred.size === 0) return;
  timer = setTimeout(() => {
    timer = undefined;
    sweep(mostPerSweep);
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

/** Releases something, and the marks with it, once they have all been reached. */
export function releaseAfter(context: Context, marks: readonly Mark[], release: () => void): void {
  releaseWhenIdle(
    context,
    () => marks.every((mark) => mark.isReached()),
    () => {
      for (const mark of marks) mark.release();
      release();
    },
  );
}
