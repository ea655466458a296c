// A program need not close its communicators: when it ends well, they are closed for it. Otherwise
// the other ranks could not tell it from one that was killed, and might miss what it last sent.
import { failureOf } from './errors.js';
import type { Watchdog } from './watchdog.js';

const closers = new Set<() => void>();
let watchdog: Watchdog | undefined;
let hasRunOut = false;

function leaveAll(code: number): void {
  if (code !== 0 || !watchdog || watchdog.hasCrashed) return;
  watchdog.post({ type: 'exiting', key: 0 });
  for (const close of closers) close();
  // After `process.exit(0)` the watchdog soon gives up, since that may be a way out of a stuck job.
  const request = { type: 'exit', key: watchdog.newKey(), isPatient: hasRunOut } as const;
  try {
    watchdog.ask(request, hasRunOut ? Infinity : 0).block();
  } catch (error) {
    const { code, message } = failureOf(error);
    const warning = new Error(`A communicator failed as the program ended: ${message}`);
    // There is no next tick, which `process.emitWarning` needs.
    process.emit('warning', Object.assign(warning, { name: 'CudaWarning', code }));
  }
}

function noteRunOut(): void {
  hasRunOut = true;
  // This runs only if another listener has found more to do. In Bun, an immediate would itself be more.
  setTimeout(() => (hasRunOut = false)).unref();
}

/** Returns a function that undoes it. Communicators that are closed by then are still waited for. */
export function closeAtExit(current: Watchdog, close: () => void): () => void {
  if (!watchdog) process.on('beforeExit', noteRunOut).on('exit', leaveAll);
  watchdog = current;
  closers.add(close);
  return () => void closers.delete(close);
}
