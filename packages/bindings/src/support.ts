/**
 * Native services for `@cuda-ts/core`. They are not a public API, and change without notice.
 * @internal
 * @packageDocumentation
 */
import { anyAddon, type Launcher } from './addon.js';
import type { CUcontext, CUevent, CUstream } from './generated/driver.js';
import { driverIdentity } from './generated/driver-identity.js';
import { Library } from './library.js';

export type { Launcher };

const driver = new Library(driverIdentity);
let lastWatch = 0;

export function createLauncher(): Launcher {
  return driver.open().addon.createLauncher();
}

/** One recording of an event. */
export interface Recorded {
  readonly event: CUevent;
  readonly stream: CUstream;
  /** Greater for a later recording on the same stream. */
  readonly order: number;
}

/** Waits for an event from a thread of ours. `cancel` resolves `over`, and frees the event at once. */
export function watchEvent(
  context: CUcontext,
  { event, stream, order }: Recorded,
): { over: Promise<void>; cancel: () => void } {
  const { addon } = driver.open();
  const id = ++lastWatch;
  return {
    over: addon.watchEvent(id, context, stream, order, event),
    cancel: () => addon.unwatchEvent(id),
  };
}

/** Copies part of `source` to host memory, on several threads if it is long. */
export function copyToAddress(
  address: bigint,
  source: ArrayBufferView,
  offset: number,
  length: number,
): void {
  driver.open().addon.copyToAddress(address, source, offset, length);
}

/** Fills part of `target` from host memory, on several threads if it is long. */
export function copyFromAddress(
  address: bigint,
  target: ArrayBufferView,
  offset: number,
  length: number,
): void {
  driver.open().addon.copyFromAddress(address, target, offset, length);
}

/** The C++ declaration behind a symbol, or undefined if it is not a mangled name. */
export function demangle(symbol: string): string | undefined {
  return symbol.startsWith('_Z') ? anyAddon().demangle(symbol) : undefined;
}
