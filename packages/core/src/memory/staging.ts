import { isMainThread } from 'node:worker_threads';
import {
  CU_MEMHOSTALLOC_PORTABLE,
  cuCtxSynchronize,
  cuMemHostAlloc,
} from '@cuda-ts/bindings/driver';
import { updateProcessEntry } from '@cuda-ts/bindings/support';
import { warnOfCleanUp } from '../common/lifetime.js';
import { type Context, perContext } from '../context/context.js';
import { queuesOf } from '../context/queue.js';
import { bequeath, inherit, readProcessEntry, thisThread } from '../context/threads.js';

const smallestBlock = 4096;
/** Smaller blocks are cut from slabs of this size, and a larger one is a slab by itself. */
export const slabBytes = 256 * 1024;
/** The driver pins in steps of this size, so that it takes no longer than for one page. */
export const largestBlock = 2 * 1024 * 1024;
/** Of each block size up to a slab's, and of each above. */
const [mostSlabs, mostLargeBlocks] = [16, 2];

/** Pinned host memory, through which JavaScript's memory reaches the GPU. */
export interface StagingBlock {
  readonly address: bigint;
  /** Call once, when no copy uses the block any more. */
  release(): void;
}

interface Shelf {
  readonly spare: bigint[];
  slabs: number;
}

/** Blocks are never unpinned, because that waits for the whole device. */
class Shelves {
  readonly #context: Context;
  readonly #kind: string;
  readonly #bySize = new Map<number, Shelf>();
  #lent = 0;
  #outwaiting = false;

  constructor(context: Context) {
    this.#context = context;
    this.#kind = `slab ${context.gpu.ordinal}`;
  }

  take(size: number): StagingBlock | undefined {
    const shelf = this.#bySize.get(size) ?? this.#newShelf(size);
    const { spare } = shelf;
    if (spare.length === 0) this.#stock(shelf, size);
    const address = spare.pop();
    if (address === undefined) return undefined;
    if (this.#lent++ === 0 && !isMainThread) this.#setBusy(thisThread(), true);
    const release = (): void => {
      spare.push(address);
      if (--this.#lent === 0 && !isMainThread) this.#setBusy(thisThread(), false);
    };
    return { address, release };
  }

  #stock(shelf: Shelf, size: number): void {
    if (shelf.slabs === (size > slabBytes ? mostLargeBlocks : mostSlabs)) return;
    const byteLength = Math.max(size, slabBytes);
    const slab = this.#newSlab(byteLength);
    if (slab === undefined) return;
    shelf.slabs++;
    for (let offset = 0; offset < byteLength; offset += size)
      shelf.spare.push(slab + BigInt(offset));
  }

  #newShelf(size: number): Shelf {
    const shelf = { spare: [], slabs: 0 };
    this.#bySize.set(size, shelf);
    return shelf;
  }

  #busyKey(thread: number): string {
    return `${this.#kind} busy ${thread}`;
  }

  /** A worker that ends while it is busy may leave copies queued that use its slabs. */
  #setBusy(thread: number, busy: boolean): void {
    updateProcessEntry(this.#busyKey(thread), () => (busy ? 'busy' : ''));
  }

  /** Undefined while there are slabs to inherit that may still be in use. */
  #newSlab(byteLength: number): bigint | undefined {
    const kind = `${this.#kind} of ${byteLength}`;
    const busy = new Set<number>();
    const isDone = (thread: number): boolean => {
      if (readProcessEntry(this.#busyKey(thread))) busy.add(thread);
      return !busy.has(thread);
    };
    const [inherited] = inherit(kind, isDone) ?? [];
    if (inherited !== undefined) return inherited;
    if (busy.size > 0) {
      this.#outwait(busy);
      return undefined;
    }
    const slab = this.#context.run(() => cuMemHostAlloc(byteLength, CU_MEMHOSTALLOC_PORTABLE));
    bequeath(kind, slab);
    return slab;
  }

  /** Their streams are not known, so this waits for the device, which would end a capture. */
  #outwait(threads: ReadonlySet<number>): void {
    const context = this.#context;
    if (this.#outwaiting || [...queuesOf(context)].some((queue) => queue.isCapturing())) return;
    const over = context.settle(context.run(() => cuCtxSynchronize.async()));
    this.#outwaiting = true;
    over
      .then(() => threads.forEach((thread) => this.#setBusy(thread, false)))
      .finally(() => (this.#outwaiting = false))
      .catch((error: unknown) => context.fault ?? warnOfCleanUp(error));
  }
}

const shelvesOf = perContext((context) => new Shelves(context));

/** Undefined if the size is above `largest`, or if all the blocks of its size are in use. */
export function takeStagingBlock(
  context: Context,
  byteLength: number,
  largest = slabBytes,
): StagingBlock | undefined {
  if (byteLength > largest) return undefined;
  return shelvesOf(context).take(1 << (32 - Math.clz32(Math.max(byteLength, smallestBlock) - 1)));
}
