import {
  cuMemAllocFromPoolAsync,
  type CUmemoryPool,
  CUmemPool_attribute as Attribute,
  cuMemPoolGetAccess,
  cuMemPoolGetAttribute,
  cuMemPoolSetAccess,
  cuMemPoolSetAttribute,
  cuMemPoolTrimTo,
} from '@cuda-ts/bindings/driver';
import { totalmem } from 'node:os';
import type { Context } from '../context/context.js';
import { allGpus, type Gpu } from '../context/gpu.js';
import type { Queue } from '../context/queue.js';
import { quietly } from '../context/release.js';
import type { MemoryKind } from '../views/storage.js';
import { type Allocator, type Block, wrongDevice } from './block.js';
import { afterFrees, afterWork, freeInStreamOrder, outsideCapture, spareQueue } from './freeing.js';
import { accessFlags, checkPeers, onDevice } from './location.js';
import { Recycler } from './recycling.js';
import { checkCouldFit, type Reserve, reservesOf, retryWithRoom } from './shortage.js';
import { Users } from './users.js';

export const keepEverything = 2n ** 64n - 1n;

/** The pools that this thread has let peers into. Any other refuses one without asking the driver. */
const opened = new Set<CUmemoryPool>();

export class PoolBlock implements Block {
  constructor(
    readonly pool: Pool,
    readonly address: bigint,
    /** Given for memory that the pool has allocated. */
    readonly byteLength = Infinity,
  ) {
    pool.retain();
  }

  get kind(): MemoryKind {
    return this.pool.kind;
  }

  admits(gpu: Gpu): boolean {
    return this.pool.admits(gpu);
  }

  recycle(queue: Queue): boolean {
    const { recycler, context } = this.pool;
    return queue.context === context && recycler?.offer(queue, this) === true;
  }

  discard(queue: Queue): void {
    const users = (): Queue[] => (queue.retired ? [] : [queue]);
    outsideCapture(this.pool.context, users(), () => this.free(users()));
  }

  free(users: readonly Queue[]): void {
    const { pool, address } = this;
    const { context } = pool;
    if (pool.kind === 'device') return freeInStreamOrder(context, address, users, pool.onFreed);
    // JavaScript writes to its next owner at once, and so out of stream order.
    afterWork(context, users, () => freeInStreamOrder(context, address, [], pool.onFreed));
  }
}

export interface PoolTraits {
  readonly kind: MemoryKind;
  readonly maxSize?: number | undefined;
  readonly shareable?: boolean | undefined;
  /** It belongs to another process, which alone can allocate from it. */
  readonly imported?: boolean | undefined;
  /** It is a device's default pool, which nobody can destroy. */
  readonly isDefault?: boolean | undefined;
  /** Absent for a pool that is only borrowed. */
  readonly destroy?: (() => void) | undefined;
}

/** A CUDA memory pool. It lasts until its maker and all its blocks have released it. */
export class Pool implements Allocator, Reserve {
  readonly kind: MemoryKind;
  readonly maxSize: number | undefined;
  onDestroy: (() => void) | undefined;
  /** Only for a default pool: the owner of another may destroy it once its arrays are closed. */
  readonly recycler: Recycler<PoolBlock> | undefined;
  readonly #most: number;
  readonly #admitted = new Set<Gpu>();
  /** The queues that have been given a free of its memory. */
  readonly #freers = new Users(undefined);
  #holders = 1;

  constructor(
    readonly context: Context,
    readonly handle: CUmemoryPool,
    readonly traits: PoolTraits,
  ) {
    ({ kind: this.kind, maxSize: this.maxSize } = traits);
    const { totalMemory } = context.gpu.properties;
    this.#most = { device: totalMemory, pinned: totalmem(), managed: Infinity }[this.kind];
    if (traits.imported) return;
    // It would otherwise give its memory back at every wait, and then map it again.
    cuMemPoolSetAttribute(handle, Attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, keepEverything);
    if (this.kind !== 'device') return;
    reservesOf(context).add(this);
    if (traits.isDefault) this.recycler = new Recycler();
  }

  get reserved(): number {
    return Number(
      cuMemPoolGetAttribute(this.handle, Attribute.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT),
    );
  }

  get used(): number {
    this.recycler?.flush();
    return Number(cuMemPoolGetAttribute(this.handle, Attribute.CU_MEMPOOL_ATTR_USED_MEM_CURRENT));
  }

  /** The other devices that can use its memory. */
  get peers(): Gpu[] {
    return allGpus().filter((gpu) => gpu !== this.context.gpu && this.#isPeer(gpu));
  }

  set peers(peers: readonly Gpu[]) {
    checkPeers(this.context.gpu, peers);
    const before = this.peers;
    const changed = allGpus().filter(
      (gpu) => gpu !== this.context.gpu && before.includes(gpu) !== peers.includes(gpu),
    );
    const access = changed.map((gpu) => ({
      location: onDevice(gpu),
      flags: accessFlags[peers.includes(gpu) ? 'readWrite' : 'none'],
    }));
    if (access.length > 0) cuMemPoolSetAccess(this.handle, access);
    if (peers.length > 0) opened.add(this.handle);
  }

  admits(gpu: Gpu): boolean {
    if (this.kind === 'device') return opened.has(this.handle) && this.#isPeer(gpu);
    if (this.kind === 'pinned' && !this.#admitted.has(gpu)) {
      // A pool of host memory starts out closed to every device.
      cuMemPoolSetAccess(this.handle, [{ location: onDevice(gpu), flags: accessFlags.readWrite }]);
      this.#admitted.add(gpu);
    }
    return true;
  }

  allocate(queue: Queue, byteLength: number): Block {
    if (this.kind !== 'device') return this.#allocateForHost(queue, byteLength);
    if (queue.context !== this.context) {
      throw wrongDevice('resource', this.context.gpu, queue.context.gpu);
    }
    return (
      this.reuse(queue, byteLength) ??
      new PoolBlock(this, this.#take(queue, byteLength), byteLength)
    );
  }

  reuse(queue: Queue, byteLength: number): Block | undefined {
    return this.recycler?.take(queue, byteLength);
  }

  trim(byteLengthToKeep: number): void {
    cuMemPoolTrimTo(this.handle, byteLengthToKeep);
  }

  retain(): void {
    this.#holders++;
  }

  /** Takes the place of `release` for a block. */
  readonly onFreed = (queue: Queue): void => {
    if (this.traits.destroy) this.#freers.add(queue);
    this.release();
  };

  release(): void {
    if (--this.#holders > 0) return;
    reservesOf(this.context).delete(this);
    this.onDestroy?.();
    const { destroy } = this.traits;
    if (destroy)
      quietly(this.context, () => afterFrees(this.context, this.#freers.live(), destroy));
  }

  #isPeer(gpu: Gpu): boolean {
    return cuMemPoolGetAccess(this.handle, onDevice(gpu)) !== accessFlags.none;
  }

  /** On a queue that is never busy, so that JavaScript can touch the memory straight away. */
  #allocateForHost(queue: Queue, byteLength: number): Block {
    this.admits(queue.context.gpu);
    const spare = spareQueue(this.context);
    const address = this.context.run(() => this.#take(spare, byteLength));
    const block = new PoolBlock(this, address);
    try {
      spare.sync();
    } catch (error) {
      block.free([]);
      throw error;
    }
    return block;
  }

  #take(queue: Queue, byteLength: number): bigint {
    const request = { queue, byteLength, kind: this.kind, pool: this };
    checkCouldFit(request, 'cuMemAllocFromPoolAsync', this.#most);
    try {
      return cuMemAllocFromPoolAsync(byteLength, this.handle, queue.handle);
    } catch (error) {
      return retryWithRoom(request, error, () =>
        cuMemAllocFromPoolAsync(byteLength, this.handle, queue.handle),
      );
    }
  }
}
