import { perform, runAsync, runSync, type Step, type Steps } from '../../common/steps.js';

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
