import {
  cuMemcpyDtoDAsync,
  type CUstream,
  cuStreamIsCapturing,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { closedError, invalidState } from '../common/errors.js';
import { releaseAll } from '../common/lifetime.js';
import type { Steps } from '../common/steps.js';
import { TaskQueue } from '../common/task-queue.js';
import { areDone } from '../context/after-work.js';
import type { Context } from '../context/context.js';
import { DriverStream, streamWithHandle } from '../context/driver-stream.js';
import { orderStreams, PooledEvent } from '../context/pooled-event.js';
import { quietly, releaseWhen } from '../context/release.js';
import { Resource } from '../context/resource.js';
import type { Allocator, Block, MemoryKind } from './block.js';
import { defaultAllocator } from './default-allocator.js';
import { allWatched, noteKeptByArrayBuffer, reportMemory } from './gc.js';

/** Memory that is there already, and so was allocated on none of our streams. */
export interface ExistingMemory {
  readonly context: Context;
  readonly block: Block;
  /** The work that comes before any use of it. */
  readonly ready?: PooledEvent | undefined;
}

/**
 * Queues work that other streams wait for, as they do for the allocation. With `'awaited'` they need
 * wait for neither, since the memory is shown to nobody until its stream has been waited for.
 */
export type Initializer = ((address: bigint) => void) | 'awaited';

/** The open allocations whose bytes may be another's too: imported, borrowed and virtual memory. */
const aliases = new Set<Allocation>();

/** Large transfers run from JavaScript, piece by piece, and so have no place in a stream's order. */
const transfers = new Map<Allocation, TaskQueue>();
export const pendingTransfers: ReadonlyMap<Allocation, TaskQueue> = transfers;

/** CUDA memory that outlasts all the work queued on it, whenever it is closed. */
export class Allocation extends Resource {
  /** A stream that can use this memory with no preparation. It is all that a launch checks. */
  readyOn: DriverStream | undefined;
  address = 0n;
  readonly kind: MemoryKind;
  readonly memoryResource: object | undefined;
  /** Its bytes may be another allocation's too. */
  readonly isAlias: boolean;
  /** Undefined if there are no bytes, and once they have been freed. */
  block: Block | undefined;
  /** An ArrayBuffer has been made on it, which retains it until that is collected. */
  hasArrayBuffer = false;
  /** Before this point in the allocating stream, the memory may still be another array's. */
  #ready: PooledEvent | undefined;
  #hasMoved = false;

  constructor(
    origin: DriverStream | ExistingMemory,
    readonly byteLength: number,
    allocator: Allocator = defaultAllocator,
    initialize?: Initializer,
  ) {
    super(origin.context);
    this.memoryResource = allocator.resource;
    const isNew = origin instanceof DriverStream;
    if (isNew) {
      this.addUser((this.readyOn = origin));
      if (byteLength > 0) this.#allocate(origin, allocator, initialize);
    } else {
      this.block = origin.block;
      this.#ready = origin.ready;
    }
    this.address = this.block?.address ?? 0n;
    this.kind = (this.block ?? allocator).kind;
    reportMemory(this.kind, byteLength);
    this.isAlias = !isNew || Boolean(this.block?.physical || this.block?.borrowed);
    if (this.isAlias) {
      aliases.add(this);
      this.onClose(aliases.delete.bind(aliases, this));
    }
  }

  get ordinal(): number {
    return this.context.gpu.ordinal;
  }

  override checkFor(context: Context, what: string): void {
    if (this.closed) throw closedError(what);
    // An empty array fits any device: one that was imported has no address to tell which it is on.
    if (context === this.context || this.byteLength === 0) return;
    if (!this.block?.isAccessibleFrom(context.gpu)) super.checkFor(context, what);
  }

  /** A transfer that will wait its turn in {@link transfer} leaves the earlier ones running. */
  override prepareFor(stream: DriverStream, isTransfer = false): void {
    if (this.readyOn === stream) return;
    this.block?.checkPresent?.();
    this.#finishTransfers(isTransfer);
    if (this.#ready && !this.hasUser(stream)) stream.queueWait(this.#ready.event);
    this.addUser(stream);
    if (isTransfer && transfers.has(this)) return;
    // A peer's access can be taken away, and a launch's short path knows only the first address.
    if (stream.context === this.context && !this.#hasMoved && !this.closed) this.readyOn = stream;
  }

  /** Makes a raw stream wait for the work that has been queued with this memory. */
  orderBefore(handle: bigint): void {
    const { context } = this;
    this.block?.checkPresent?.();
    this.#finishTransfers(false);
    const ready = this.#ready;
    if (ready) context.run(() => cuStreamWaitEvent(handle as CUstream, ready.event, 0));
    for (const user of this.users()) orderStreams({ context, handle }, user);
  }

  /** Runs `work` after its earlier transfers. Any other use of the bytes first finishes them all. */
  *transfer(work: Steps<void>): Steps<void> {
    yield* (transfers.get(this) ?? this.#beginTransfers()).add(work);
  }

  /** Takes its contents to new memory, after the work that any stream has with it. Views follow. */
  moveTo(allocator: Allocator, stream: DriverStream): void {
    const { address, byteLength, block: old } = this;
    const ready = this.#ready;
    this.context.run(() => {
      this.#allocate(stream, allocator, (to) => {
        this.orderBefore(stream.handle);
        cuMemcpyDtoDAsync(to, address, byteLength, stream.handle);
      });
      this.address = (this.block as Block).address;
      this.#hasMoved = true;
      this.readyOn = undefined;
      this.resetUsers(stream);
      ready?.release();
      old?.free([stream]);
    });
  }

  /** Given a raw stream, the returned function keeps the memory until that one's work is over. */
  override retain(): (after?: bigint) => void {
    this.retainCount++;
    return (after) => {
      try {
        if (after !== undefined) this.#keepFor(after);
      } finally {
        this.release();
      }
    };
  }

  override close(): void {
    if (this.closed) return;
    this.readyOn = undefined;
    super.close();
    const pool = this.hasArrayBuffer && this.block?.pool;
    if (pool) noteKeptByArrayBuffer(pool, this.byteLength);
  }

  /** Closes it, and frees it no sooner than the work so far on a raw stream is over. */
  closeAfter(handle: bigint): void {
    if (this.closed) return;
    const stream = streamWithHandle(handle);
    if (stream) this.addUser(stream);
    else if (!this.#keepFor(handle)) throw invalidState('after is a stream that is being captured');
    this.close();
  }

  /** Whether the two begin with the same bytes at different addresses, as after a grow that moved. */
  mirrors(other: Allocation): boolean {
    const physical = this.block?.physical;
    return !!physical && physical === other.block?.physical && this.address !== other.address;
  }

  protected override destroy(): void {
    const { block, onlyUser } = this;
    if (!block) return;
    this.block = undefined;
    reportMemory(this.kind, -this.byteLength);
    this.#ready?.release();
    this.#ready = undefined;
    if (!onlyUser || !block.cache?.(onlyUser)) this.#free(block, this.users());
  }

  #overlaps(other: Allocation): boolean {
    const startsIn = (a: Allocation, b: Allocation): boolean =>
      a.address >= b.address && a.address - b.address < b.byteLength;
    return startsIn(this, other) || startsIn(other, this) || this.mirrors(other);
  }

  #beginTransfers(): TaskQueue {
    const release = this.retain();
    const queue = new TaskQueue(() => {
      transfers.delete(this);
      release();
    });
    transfers.set(this, queue);
    // No launch with these bytes may take the short path meanwhile.
    this.readyOn = undefined;
    for (const other of aliases.has(this) ? allWatched() : aliases) {
      if (other instanceof Allocation && this.#overlaps(other)) other.readyOn = undefined;
    }
    return queue;
  }

  #finishTransfers(exceptOwn: boolean): void {
    if (transfers.size === 0) return;
    for (const [other, queue] of transfers) {
      if (other === this ? !exceptOwn : this.#overlaps(other)) queue.finishSync();
    }
  }

  /** False for a stream that is being captured, whose work no event can stand for. */
  #keepFor(handle: bigint): boolean {
    const { context } = streamWithHandle(handle) ?? this;
    if (!this.block || context.fault) return true;
    if (context.run(() => cuStreamIsCapturing(handle as CUstream)) !== 0) return false;
    const [event, release] = [new PooledEvent(context, handle as CUstream), this.retain()];
    releaseWhen(
      context,
      () => areDone([event]),
      () => releaseAll([() => event.release(), release]),
    );
    return true;
  }

  // Separate methods, so that taking a cached block creates no closure.

  #allocate(stream: DriverStream, allocator: Allocator, initialize?: Initializer): void {
    const block = allocator.takeCached?.(stream, this.byteLength) ?? this.#new(stream, allocator);
    try {
      if (typeof initialize === 'function') this.context.run(initialize.bind(null, block.address));
      if (!block.inGraph && initialize !== 'awaited') this.#ready = stream.record();
    } catch (error) {
      this.#free(block, [stream]);
      throw error;
    }
    this.block = block;
  }

  #new(stream: DriverStream, allocator: Allocator): Block {
    return this.context.run(() => allocator.allocate(stream, this.byteLength));
  }

  #free(block: Block, users: readonly DriverStream[]): void {
    quietly(this.context, () => block.free(users));
  }
}
