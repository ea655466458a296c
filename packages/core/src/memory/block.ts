import { withCode } from '../common/errors.js';
import type { Gpu } from '../context/gpu.js';
import type { Queue } from '../context/queue.js';
import type { MemoryKind } from '../views/storage.js';

/** A piece of CUDA memory, which knows how it is given back. `Allocation` decides when. */
export interface Block {
  readonly address: bigint;
  /** A graph owns it, so only that graph's edges can order its uses. */
  readonly inGraph?: boolean;
  readonly kind: MemoryKind;
  readonly readonly?: boolean;
  /** It was mapped from another thread's or process's descriptor. */
  readonly imported?: boolean;
  /** Kept from the collector for as long as the block is. */
  readonly owner?: object | undefined;
  /** The same for blocks that begin with the same bytes, though perhaps at other addresses. */
  readonly lineage?: object;
  /** Someone else allocated it, perhaps out of memory of ours. */
  readonly borrowed?: boolean;
  /** The pool that it is of, if any. */
  readonly pool?: { readonly maxSize: number | undefined };
  /** Whether a device other than its own can use it. */
  admits(gpu: Gpu): boolean;
  /** Throws if a graph has yet to allocate it. */
  checkPresent?(): void;
  /** Whether it has been kept for the next allocation on the one queue that has used it. */
  recycle?(queue: Queue): boolean;
  /** Gives it back after the work now on `users`, without blocking. */
  free(users: readonly Queue[]): void;
}

/** Where blocks come from. */
export interface Allocator {
  readonly kind: MemoryKind;
  /** What the user named, if anything. */
  readonly resource?: object | undefined;
  /** Its memory cannot be written, not even to clear it. */
  readonly readonly?: boolean;
  /** A block that `allocate` would give without asking the driver. */
  reuse?(queue: Queue, byteLength: number): Block | undefined;
  /** The queue's context is current, and `byteLength` is above 0. */
  allocate(queue: Queue, byteLength: number): Block;
}

export function wrongDevice(what: string, here: Gpu, there: Gpu, user = 'stream'): TypeError {
  const message = `${what} is on device ${here.ordinal}, but the ${user} is on device ${there.ordinal}`;
  return withCode('ERR_WRONG_DEVICE', new TypeError(message));
}
