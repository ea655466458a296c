import { isMainThread } from 'node:worker_threads';
import { hasCode } from '../common/errors.js';
import { Fifo } from '../common/fifo.js';
import { warnOfCleanUp } from '../common/lifetime.js';
import type { Context } from './context.js';
import type { Mark } from './mark.js';

interface Deferred {
  readonly context: Context;
  readonly isIdle: () => boolean;
  readonly release: () => void;
  /** How often `isIdle` has thrown. */
  failures: number;
}

const sweepMilliseconds = 50;
/** Few enough to take a millisecond or two. */
const mostPerSweep = 1000;
/** One failure must leak nothing, and a lasting one must not be warned of for ever. */
const mostFailures = 3;
const deferred = new Fifo<Deferred>();
let timer: NodeJS.Timeout | undefined;
let releases = 0;
const lastChores = new Set<() => void>();
let tidiesUp = false;

/** A clean-up that fails is a warning, unless the context is lost: that has its own report. */
export function warnUnlessLost(context: Context, error: unknown): void {
  context.interpret(error);
  if (!context.fault) warnOfCleanUp(error);
}

/** Runs a part of a clean-up in the context. Undefined if that fails, or if the context is lost. */
export function quietly<T>(context: Context, work: () => T): T | undefined {
  try {
    return context.fault ? undefined : context.run(work);
  } catch (error) {
    warnUnlessLost(context, error);
    return undefined;
  }
}

/** Asks whether some work is over. On a device that has faulted, all of it is. */
export function isOverOrLost(isOver: () => boolean): boolean {
  try {
    return isOver();
  } catch (error) {
    if (hasCode(error, 'ERR_CONTEXT_LOST')) return true;
    throw error;
  }
}

export function areReached(marks: readonly Mark[]): boolean {
  return marks.every((mark) => isOverOrLost(() => mark.isReached()));
}

/** Releases one entry, or moves it to the back of the line. */
function attempt(entry: Deferred): void {
  const { context } = entry;
  const isIdle = quietly(context, entry.isIdle);
  if (isIdle) {
    releases++;
    quietly(context, entry.release);
  } else if (isIdle === false || (!context.fault && ++entry.failures < mostFailures)) {
    deferred.push(entry);
  }
}

/** Releases what it can of the oldest entries, without waiting for the timer. */
export function sweep(most = Infinity): void {
  // A release can itself sweep, and so empty the line.
  for (let left = Math.min(most, deferred.size); left > 0 && deferred.size > 0; left--) {
    attempt(deferred.shift() as Deferred);
  }
}

/** What a worker has put off would otherwise stay until the process ends. */
function tidyUp(): void {
  // One release can lead to another, as memory's does to its pool's.
  for (let before = -1; before !== releases; sweep()) before = releases;
  for (const chore of lastChores) chore();
}

function tidyUpBeforeExit(): void {
  if (!isMainThread && !tidiesUp) process.on('beforeExit', tidyUp);
  tidiesUp = true;
}

/** Calls `chore` after the last sweep of a worker that has run out of work. */
export function beforeWorkerEnds(chore: () => void): void {
  lastChores.add(chore);
  tidyUpBeforeExit();
}

function scheduleSweep(): void {
  if (timer || deferred.size === 0) return;
  tidyUpBeforeExit();
  timer = setTimeout(() => {
    timer = undefined;
    sweep(mostPerSweep);
    scheduleSweep();
  }, sweepMilliseconds).unref();
}

/**
 * Releases something once the GPU is done with it. This never blocks, throws or keeps the process
 * up. If `isIdle` fails it is asked again, whereas `release` is called only once.
 */
export function releaseWhenIdle(
  context: Context,
  isIdle: () => boolean,
  release: () => void,
): void {
  // A loop that never yields gets no timer, so each newcomer pays for two that came before.
  sweep(2);
  attempt({ context, isIdle, release, failures: 0 });
  scheduleSweep();
}

/** Releases something, and the marks with it, once they have all been reached. */
export function releaseAfter(context: Context, marks: readonly Mark[], release: () => void): void {
  releaseWhenIdle(
    context,
    () => areReached(marks),
    () => {
      for (const mark of marks) mark.release();
      release();
    },
  );
}
