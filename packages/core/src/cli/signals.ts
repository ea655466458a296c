import { constants } from 'node:os';

/** How a process ended. */
export interface Exit {
  readonly status: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** The status that a shell would report. */
export function statusOf({ status, signal }: Exit): number {
  return signal ? 128 + constants.signals[signal] : (status ?? 1);
}

/** A signal sooner than this after the first is the copy that npx passes on. */
const echoMilliseconds = 500;

/**
 * Passes `signals` to `forward` instead of ending this process, until the result is called. A later
 * one is for a program that is too busy to hear the first, and so is passed as SIGKILL.
 */
export function forwardSignals(
  signals: readonly NodeJS.Signals[],
  forward: (signal: NodeJS.Signals) => void,
): () => void {
  let firstSignal: number | undefined;
  const onSignal = (signal: NodeJS.Signals): void => {
    firstSignal ??= performance.now();
    forward(performance.now() - firstSignal > echoMilliseconds ? 'SIGKILL' : signal);
  };
  for (const signal of signals) process.on(signal, onSignal);
  return () => {
    for (const signal of signals) process.off(signal, onSignal);
  };
}
