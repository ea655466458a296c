import { untilSettled } from './abort.js';
import { hasCode } from './errors.js';

/**
 * Work that can take long is written once, as a generator of steps. `runAsync` and `runSync` make
 * of it a promise and its blocking version.
 */
export type Steps<T> = Generator<Step<unknown>, T, unknown>;

/** One thing to wait for, in either manner. */
export interface Step<T> {
  /** Waits by blocking. */
  block(): T;
  /** Waits without blocking. */
  start(signal: AbortSignal | undefined): Promise<T>;
  /** It releases something, and so runs after an abort too. */
  readonly isCleanUp?: boolean;
}

/** Waits for one step: `const result = yield* perform(step)`. */
export function* perform<T>(step: Step<T>): Steps<T> {
  return (yield step) as T;
}

/** A function of the bindings that has an `.async` form. */
export interface BlockingFunction<Arguments extends unknown[], T> {
  (...args: Arguments): T;
  /** The same on a background thread. */
  async(...args: Arguments): Promise<T>;
}

export function call<Arguments extends unknown[], T>(
  target: BlockingFunction<Arguments, T>,
  ...args: Arguments
): Steps<T> {
  return perform({ block: () => target(...args), start: () => target.async(...args) });
}

/** Lets the event loop turn, within work that would otherwise never wait. */
export function yieldToEventLoop(): Steps<void> {
  return perform({ block: () => undefined, start: () => new Promise(setImmediate) });
}

/** Runs them all at once, or one by one when blocking. */
export function together<T>(all: readonly Steps<T>[]): Steps<T[]> {
  return perform({
    block: () => all.map(runSync),
    start: (signal) => Promise.all(all.map((steps) => runAsync(steps, signal))),
  });
}

/** As {@link together}, for steps that share memory: a failure is thrown only once all have ended. */
export function allToEnd(all: readonly Steps<void>[]): Steps<void> {
  return perform({
    block: () => all.forEach(runSync),
    start: async (signal) => {
      const outcomes = await Promise.allSettled(all.map((steps) => runToEnd(steps, signal)));
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    },
  });
}

export type Progress<T> = IteratorResult<Step<unknown>, T>;

export function finishSync<T>(steps: Steps<T>, from: Progress<T>): T {
  let progress = from;
  while (!progress.done) {
    let result: unknown;
    try {
      result = progress.value.block();
    } catch (error) {
      progress = steps.throw(error);
      continue;
    }
    progress = steps.next(result);
  }
  return progress.value;
}

/** Runs the steps to their end, blocking on each. */
export function runSync<T>(steps: Steps<T>): T {
  return finishSync(steps, steps.next());
}

/** As {@link runAsync}, but an abort rejects only when the generator has cleaned up and ended. */
export async function runToEnd<T>(steps: Steps<T>, signal: AbortSignal | undefined): Promise<T> {
  let progress = steps.next();
  while (!progress.done) {
    let result: unknown;
    try {
      if (!progress.value.isCleanUp) signal?.throwIfAborted();
      result = await progress.value.start(signal);
    } catch (error) {
      progress = steps.throw(error);
      continue;
    }
    progress = steps.next(result);
  }
  return progress.value;
}

/**
 * Runs up to the first step at once. An abort rejects without delay, but reaches the generator only
 * when its step has ended, so that it never cleans up under a running native call. If it finishes
 * all the same, its result goes to `discard`.
 */
export function runAsync<T>(
  steps: Steps<T>,
  signal: AbortSignal | undefined,
  discard?: (result: T) => void,
): Promise<T> {
  if (!signal) return runToEnd(steps, undefined);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const finished = runToEnd(steps, signal).then((result) =>
      signal.aborted ? discard?.(result) : resolve(result),
    );
    untilSettled(finished, signal, () => reject(signal.reason as Error)).catch(reject);
  });
}

/** All of `steps` as one step. */
export function asStep<T>(steps: Steps<T>, discard?: (result: T) => void): Step<T> {
  return { block: () => runSync(steps), start: (signal) => runAsync(steps, signal, discard) };
}

/** Waits for a promise in a way that a signal ends at once. */
export function untilAborted<T>(pending: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const step = { block: () => undefined as never, start: () => pending };
  return runAsync(perform(step), signal);
}

/**
 * Set-up that several callers may need at once. They share one run of it, which goes on when they
 * give up. A blocking caller cannot wait for that run, and so makes its own.
 */
export function sharedStep(work: () => Steps<void>): Step<void> {
  let running: Promise<void> | undefined;
  return {
    block: () => runSync(work()),
    start: (signal) => {
      signal?.throwIfAborted();
      running ??= runAsync(work(), undefined).finally(() => (running = undefined));
      return untilAborted(running, signal);
    },
  };
}

/** Undefined if the steps fail with one of these codes. */
export function* ignoreErrors<T>(codes: readonly string[], steps: Steps<T>): Steps<T | undefined> {
  try {
    return yield* steps;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}
