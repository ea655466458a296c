// The pinned memory of small transfers. It is never unpinned, which waits for the whole device.
import { isMainThread } from 'node:worker_threads';
import {
  CU_MEMHOSTALLOC_PORTABLE,
  cuCtxSynchronize,
  cuMemHostAlloc,
} from '@cuda-ts/bindings/driver';
import { updateProcessEntry } from '@cuda-ts/bindings/support';
import { isAnyCapturing } from '../context/after-work.js';
import { type Context, perContext } from '../context/context.js';
import { streamsOf } from '../context/driver-stream.js';
import { warnUnlessLost } from '../context/release.js';
import {
  readProcessEntry,
  reuseAfterExit,
  takeFromExited,
  thisThread,
} from '../context/workers.js';

const smallestBuffer = 4096;
/** Smaller buffers are cut from slabs of this size, and a larger one is a slab by itself. */
export const slabBytes = 256 * 1024;
/** The driver pins in steps of this size, so that it takes no longer than for one page. */
const largestBuffer = 2 * 1024 * 1024;
/** Of each buffer size up to a slab's, and of each above. */
const [mostSlabs, mostLargeBuffers] = [16, 2];

/** Pinned host memory, through which JavaScript's memory reaches the GPU. */
export interface StagingBuffer {
  readonly address: bigint;
  /** Call once, when no copy uses the buffer any more. */
  readonly release: () => void;
}

/** The buffers of one size. */
interface SizeClass {
  readonly spare: bigint[];
  slabs: number;
}

class StagingPool {
  readonly #context: Context;
  /** By the power of 2 that is their size. */
  readonly #classes: SizeClass[] = [];
  #lent = 0;
  #isWaitingForDevice = false;

  constructor(context: Context) {
    this.#context = context;
  }

  take(power: number): StagingBuffer | undefined {
    const sizeClass = (this.#classes[power] ??= { spare: [], slabs: 0 });
    const { spare } = sizeClass;
    if (spare.length === 0) this.#addSlab(sizeClass, 2 ** power);
    const address = spare.pop();
    if (address === undefined) return undefined;
    if (this.#lent++ === 0 && !isMainThread) this.#setBusy(thisThread(), true);
    const release = (): void => {
      spare.push(address);
      if (--this.#lent === 0 && !isMainThread) this.#setBusy(thisThread(), false);
    };
    return { address, release };
  }

  #addSlab(sizeClass: SizeClass, size: number): void {
    if (sizeClass.slabs === (size > slabBytes ? mostLargeBuffers : mostSlabs)) return;
    const byteLength = Math.max(size, slabBytes);
    const slab = this.#newSlab(byteLength);
    if (slab === undefined) return;
    sizeClass.slabs++;
    for (let at = 0; at < byteLength; at += size) sizeClass.spare.push(slab + BigInt(at));
  }

  #busyKey(thread: number): string {
    return `staging ${this.#context.gpu.ordinal} busy ${thread}`;
  }

  /** A worker that exits while it is busy may leave copies queued that use its slabs. */
  #setBusy(thread: number, busy: boolean): void {
    updateProcessEntry(this.#busyKey(thread), () => (busy ? 'busy' : ''));
  }

  /** Undefined while a worker that has exited has slabs that may still be in use. */
  #newSlab(byteLength: number): bigint | undefined {
    const kind = `slab ${this.#context.gpu.ordinal} of ${byteLength}`;
    const busy = new Set<number>();
    const [reused] = takeFromExited(kind, (thread) => {
      if (readProcessEntry(this.#busyKey(thread))) busy.add(thread);
      return !busy.has(thread);
    });
    if (reused !== undefined) return reused;
    if (busy.size > 0) {
      this.#waitForDevice(busy);
      return undefined;
    }
    const slab = this.#context.run(() => cuMemHostAlloc(byteLength, CU_MEMHOSTALLOC_PORTABLE));
    reuseAfterExit(kind, slab);
    return slab;
  }

  /** Those workers' streams are not known, so this waits for the device. That would end a capture. */
  #waitForDevice(threads: ReadonlySet<number>): void {
    const context = this.#context;
    if (this.#isWaitingForDevice || isAnyCapturing(streamsOf(context))) return;
    const over = context.settle(context.run(() => cuCtxSynchronize.async()));
    this.#isWaitingForDevice = true;
    over
      .then(() => threads.forEach((thread) => this.#setBusy(thread, false)))
      .finally(() => (this.#isWaitingForDevice = false))
      .catch((error: unknown) => warnUnlessLost(context, error));
  }
}

const poolOf = perContext((context) => new StagingPool(context));

/** Undefined if none is that large, or if all the buffers of its size are in use. */
export function takeStagingBuffer(context: Context, byteLength: number): StagingBuffer | undefined {
  if (byteLength > largestBuffer) return undefined;
  return poolOf(context).take(32 - Math.clz32(Math.max(byteLength, smallestBuffer) - 1));
}
