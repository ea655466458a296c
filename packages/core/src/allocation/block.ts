import { wrongDevice } from '../common/errors.js';
import { releaseAfter } from '../context/after-work.js';
import type { Context } from '../context/context.js';
import type { DriverStream } from '../context/driver-stream.js';
import { type Gpu } from '../context/gpu.js';

/** Where CUDA memory lies. JavaScript can reach the last two. */
export type MemoryKind = 'device' | 'pinned' | 'managed';

/** A piece of CUDA memory, which knows how it is freed. Its `Allocation` decides when. */
export interface Block {
  readonly address: bigint;
  readonly kind: MemoryKind;
  readonly readonly?: boolean;
  /** A graph owns it, so only that graph's edges can order its uses. */
  readonly inGraph?: boolean;
  /** It was mapped from another thread's or process's descriptor. */
  readonly imported?: boolean;
  /** Someone else allocated it, perhaps out of memory of ours. */
  readonly borrowed?: boolean;
  /** Kept from the garbage collector for as long as the block is. */
  readonly owner?: object | undefined;
  /** The same for blocks that begin with the same physical memory, perhaps at other addresses. */
  readonly physical?: object;
  readonly pool?: { readonly maxSize: number | undefined } | undefined;
  /** How far its address lies inside the driver's allocation. */
  readonly offset?: number;
  /** Whether a device other than its own can use it. */
  isAccessibleFrom(gpu: Gpu): boolean;
  /** Throws if a graph has yet to allocate it. */
  checkPresent?(): void;
  /** Called before its address goes to the user. */
  expose?(): void;
  /** Whether it has been cached for the next allocation on the one stream that has used it. */
  cache?(stream: DriverStream): boolean;
  /** Frees it after the work now on `users`, without blocking. */
  free(users: readonly DriverStream[]): void;
}

/** Where blocks come from. */
export interface Allocator {
  readonly kind: MemoryKind;
  /** What the user named, if anything. */
  readonly resource?: object | undefined;
  /** Its memory cannot be written, not even to clear it. */
  readonly readonly?: boolean | undefined;
  /** Nothing depends on the size of its blocks or on their start, as a limit or another process does. */
  readonly canPad?: boolean | undefined;
  /** A block that `allocate` would give without asking the driver. */
  takeCached?(stream: DriverStream, byteLength: number): Block | undefined;
  /** The stream's context is current, and `byteLength` is above 0. */
  allocate(stream: DriverStream, byteLength: number): Block;
}

/** For a resource whose memory only its own device's streams can allocate. */
export function checkAllocatesOn(context: Context, stream: DriverStream): void {
  if (stream.context !== context) throw wrongDevice('resource', context.gpu, stream.context.gpu);
}

/** Memory that someone else allocated. `release` gives it back when our work on it is over. */
export function borrowedBlock(
  context: Context,
  memory: Pick<Block, 'address' | 'kind' | 'readonly' | 'owner'>,
  release?: () => void,
): Block {
  return {
    ...memory,
    borrowed: true,
    isAccessibleFrom: () => memory.kind !== 'device',
    free(users) {
      // The closure is what keeps the owner until the work is over.
      if (release || memory.owner) releaseAfter(context, users, () => release?.() ?? memory.owner);
    },
  };
}
