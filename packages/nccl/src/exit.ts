// A program need not close its communicators: when it ends well, they are closed for it. Otherwise
// the other ranks could not tell it from one that was killed, and might miss what it last sent.
import type { Watchdog } from './watchdog.js';

const closers = new Set<() => void>();
let watchdog: Watchdog | undefined;
let hasRunOut = false;

function leaveAll(code: number): void {
  if (code !== 0 || !watchdog || watchdog.hasCrashed) return;
  for (const close of closers) close();
  // After `process.exit(0)` the watchdog soon gives up, since that may be a way out of a stuck job.
  const request = { type: 'exit', key: watchdog.newKey(), isPatient: hasRunOut } as const;
  watchdog.ask(request, hasRunOut ? Infinity : 0).block();
}

/** Returns a function that undoes it. Communicators that are closed by then are still waited for. */
export function closeAtExit(current: Watchdog, close: () => void): () => void {
  if (!watchdog) process.on('beforeExit', () => (hasRunOut = true)).on('exit', leaveAll);
  watchdog = current;
  closers.add(close);
  return () => void closers.delete(close);
}
