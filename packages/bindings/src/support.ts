/**
 * Native services for `@cuda-ts/core`. They are not a public API, and change without notice.
 * @internal
 * @packageDocumentation
 */
import { anyAddon } from './addon.js';
import type { Launcher } from './addon-types.js';
import type { CUcontext, CUevent, CUstream } from './generated/driver.js';
import { type AddressRange, driverAddon } from './support/ownership.js';
import { copyThreads } from './support/threads.js';

export type { Launcher };
export { addonCure } from './addon-file.js';
export * from './support/collector.js';
export * from './support/descriptors.js';
export * from './support/graphs.js';
export * from './support/ownership.js';
export * from './support/stream-calls.js';

let lastWatch = 0;

export function createLauncher(): Launcher {
  return driverAddon().createLauncher();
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
  const addon = driverAddon();
  const id = ++lastWatch;
  return {
    over: addon.watchEvent(id, context, stream, order, event),
    cancel: () => addon.unwatchEvent(id),
  };
}

/**
 * A C function for a graph's host node, which only queues a call of `callback`. Unlike a function
 * that is given to the bindings, it can be let go of. Calls that are queued by then are still made.
 */
export function createHostFunction(callback: () => void): {
  fn: { address: bigint; userData: bigint };
  close: () => void;
} {
  const addon = driverAddon();
  const [address, userData] = addon.createHostFunction(callback);
  return { fn: { address, userData }, close: () => addon.deleteHostFunction(userData) };
}

/** Strided host memory, as a sequence of units of 1, 2, 4, 8 or 16 bytes. */
export interface HostWalk {
  /** An array is checked against the layout at every call. An address is trusted. */
  readonly memory: ArrayBufferView | bigint;
  /** The first unit's offset, its size, and then each axis's extent and byte stride, fastest last. */
  readonly layout: BigInt64Array;
  /** The scalar dtypes to convert from and to. */
  readonly conversion?: readonly [string, string] | undefined;
}

/**
 * Packs up to `count` units at `staging`, on several threads and for half a millisecond. Returns
 * how many, or `-1 - position` of a unit that cannot be converted.
 */
export function gather(staging: bigint, walk: HostWalk, first: number, count: number): number {
  const { memory, layout, conversion: [from, to] = ['', ''] } = walk;
  return anyAddon().gather(staging, memory, layout, first, count, copyThreads(), from, to);
}

/** The reverse of {@link gather}. It converts nothing. */
export function scatter(staging: bigint, walk: HostWalk, first: number, count: number): number {
  return anyAddon().scatter(staging, walk.memory, walk.layout, first, count, copyThreads());
}

/**
 * Host memory as an ArrayBuffer, or undefined if the runtime forbids that. `onUnmap` is called when
 * no ArrayBuffer shows the memory any more, not even one that it was transferred to.
 */
export function mapHostMemory(
  address: bigint,
  byteLength: number,
  onUnmap: () => void,
): ArrayBuffer | undefined {
  return anyAddon().mapHostMemory(address, byteLength, onUnmap);
}

/** Where an array's bytes lie until it is collected, transferred or resized. */
export function addressOf(array: ArrayBufferView): bigint {
  return anyAddon().addressOf(array);
}

/**
 * Copies a DLManagedTensorVersioned to the C heap and gives it a deleter, which any thread may call
 * at any time. `onDelete` then runs on this thread, unless that has ended. Until then, a worker's
 * CUDA `memory` outlasts it.
 */
export function createTensor(
  contents: Uint8Array,
  onDelete: () => void,
  memory?: AddressRange & { readonly context: CUcontext },
): bigint {
  if (!memory) return anyAddon().createTensor(contents, onDelete, null, 0n, 0n);
  return driverAddon().createTensor(contents, onDelete, memory.context, memory.start, memory.size);
}

/** Becomes the owner of a DLManagedTensorVersioned. False if some thread of ours already is. */
export function takeTensor(address: bigint, endsWithThread: boolean): boolean {
  return anyAddon().takeTensor(address, endsWithThread);
}

/** Calls the deleter of a tensor that was taken. If this thread made it, `onDelete` runs at once. */
export function deleteTensor(address: bigint): void {
  anyAddon().deleteTensor(address);
}

/** The C++ declaration behind a symbol, or undefined if it is not a mangled name. */
export function demangle(symbol: string): string | undefined {
  return symbol.startsWith('_Z') ? anyAddon().demangle(symbol) : undefined;
}

/** Gives C's stderr a buffer of one line, for the whole process, which {@link lastStderrLine} reads. */
export function keepStderrLines(): void {
  anyAddon().keepStderrLines();
}

/** The last line that C has written to stderr. JavaScript's writes do not pass through there. */
export function lastStderrLine(): string {
  return anyAddon().lastStderrLine();
}

/** Makes a write to a full stdout wait, as C's stdio expects, for the whole process. */
export function makeStdoutBlocking(): void {
  anyAddon().makeStdoutBlocking();
}
