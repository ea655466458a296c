import {
  cuMemcpyDtoDAsync,
  type CUstream,
  cuStreamIsCapturing,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { closedError, invalidState } from '../common/errors.js';
import type { Hurriable } from '../common/hurriable.js';
import type { Context } from '../context/context.js';
import { Mark } from '../context/mark.js';
import { Queue, queueWith } from '../context/queue.js';
import { quietly, releaseAfter } from '../context/release.js';
import type { Resource } from '../context/resource.js';
import type { DeviceStorage, MemoryKind } from '../views/storage.js';
import { type Allocator, type Block, wrongDevice } from './block.js';
import { allWatched, weigh } from './collection.js';
import { defaultAllocator } from './default-allocator.js';
import { outsideCapture } from './freeing.js';
import { Users } from './users.js';
import { noteClosedUnderWindow } from './windows.js';

/** Memory that is there already, and so was allocated on none of our queues. */
export interface Existing {
  readonly context: Context;
  readonly block: Block;
  /** The work that comes before any use of it. */
  readonly ready?: Mark | undefined;
}

/**
 * Queues work that other streams wait for, as they do for the allocation. With `'awaited'` they need
 * wait for neither, since the memory is shown to nobody until its queue has been waited for.
 */
type Initializer = ((address: bigint) => void) | 'awaited';

type Upload = Pick<Hurriable, 'finishNow'>;

/** The open allocations whose bytes may be another's too: imported, borrowed and virtual memory. */
const aliases = new Set<Allocation>();
const uploading = new Set<Allocation>();

/** The allocations that a transfer has yet to touch, which any other use of their bytes waits for. */
export const awaitingTransfers: ReadonlySet<Allocation> = uploading;

/** CUDA memory that outlasts all the work queued on it, whenever it is closed. */
export class Allocation implements DeviceStorage, Resource {
  /** A queue that can use this memory with no further ado. It is all that a launch checks. */
  readyOn: Queue | undefined;
  address = 0n;
  readonly byteLength: number;
  readonly kind: MemoryKind;
  readonly context: Context;
  readonly resource: object | undefined;
  /** Its bytes may be another allocation's too. */
  readonly isAlias: boolean;
  closed = false;
  /** Undefined if there are no bytes, and once they have been given back. */
  block: Block | undefined;
  #closeListeners: (() => void)[] | undefined;
  #users: Users;
  /** Before this point in the allocating stream, the memory may still be another array's. */
  #ready: Mark | undefined;
  #upload: Upload | undefined;
  #holders = 0;
  #moved = false;
  #hadWindow = false;

  constructor(
    origin: Queue | Existing,
    byteLength: number,
    initialize?: Initializer,
    allocator: Allocator = defaultAllocator,
  ) {
    this.byteLength = byteLength;
    this.context = origin.context;
    this.resource = allocator.resource;
    if (origin instanceof Queue) {
      this.#users = new Users((this.readyOn = origin));
      if (byteLength > 0) this.#allocate(origin, allocator, initialize);
    } else {
      this.#users = new Users(undefined);
      this.block = origin.block;
      this.#ready = origin.ready;
    }
    this.address = this.block?.address ?? 0n;
    this.kind = (this.block ?? allocator).kind;
    weigh(this.kind, byteLength);
    this.isAlias =
      !(origin instanceof Queue) || Boolean(this.block?.lineage || this.block?.borrowed);
    if (this.isAlias) {
      aliases.add(this);
      this.onClose(aliases.delete.bind(aliases, this));
    }
  }

  get ordinal(): number {
    return this.context.gpu.ordinal;
  }

  /** Whether something outside our own calls, such as another library, depends on its address. */
  get isRetained(): boolean {
    return this.#holders > 0;
  }

  retain(): (after?: bigint) => void {
    this.#holders++;
    return (after) => {
      try {
        if (after !== undefined) this.#keepFor(after);
      } finally {
        this.#holders--;
        this.#freeIfUnused();
      }
    };
  }

  /** For its one holder, once it is closed. Undefined if anything else may still use it. */
  lastUsers(): Queue[] | undefined {
    return this.#holders > 1 || this.#upload ? undefined : this.#users.live();
  }

  noteWindow(): void {
    this.#hadWindow = true;
  }

  orderBefore(stream: bigint): void {
    const waitFor = ({ event }: Mark): void =>
      this.context.run(() => cuStreamWaitEvent(stream as CUstream, event, 0));
    this.block?.checkPresent?.();
    this.#finishUploads();
    if (this.#ready) waitFor(this.#ready);
    for (const queue of this.#users.live()) {
      const mark = queue.mark();
      try {
        waitFor(mark);
      } finally {
        mark.release();
      }
    }
  }

  checkFor(context: Context, what: string): void {
    if (this.closed) throw closedError(what);
    // An empty array has no bytes on any device, and an imported one does not tell its own.
    if (context !== this.context && this.byteLength > 0 && !this.block?.admits(context.gpu)) {
      throw wrongDevice(what, this.context.gpu, context.gpu);
    }
  }

  prepareFor(queue: Queue): void {
    if (this.readyOn === queue) return;
    this.block?.checkPresent?.();
    this.#finishUploads();
    if (this.#ready && !this.#users.has(queue)) queue.waitFor(this.#ready.event);
    this.#users.add(queue);
    // A peer's access can be taken away, and a launch's shortcut knows only the first address.
    if (queue.context === this.context && !this.#moved && !this.closed) this.readyOn = queue;
  }

  /** Takes its contents to new memory, after the work that any queue has with it. Views follow. */
  moveTo(allocator: Allocator, queue: Queue): void {
    const { address, byteLength, block: old } = this;
    const ready = this.#ready;
    this.context.run(() => {
      this.#allocate(queue, allocator, (to) => {
        this.orderBefore(queue.handle);
        cuMemcpyDtoDAsync(to, address, byteLength, queue.handle);
      });
      this.address = (this.block as Block).address;
      this.#moved = true;
      this.readyOn = undefined;
      this.#users = new Users(queue);
      ready?.release();
      old?.free([queue]);
    });
  }

  /** Until `endUpload`, any use of its bytes finishes the upload first, and closing waits for it. */
  beginUpload(upload: Upload): void {
    this.#upload = upload;
    this.readyOn = undefined;
    if (uploading.has(this)) return;
    uploading.add(this);
    // Their launches must not take the shortcut either.
    for (const other of aliases.has(this) ? allWatched() : aliases) {
      if (other instanceof Allocation && this.#meets(other)) other.readyOn = undefined;
    }
  }

  endUpload(): void {
    this.#upload = undefined;
    uploading.delete(this);
    this.#freeIfUnused();
  }

  onClose(listener: () => void): void {
    (this.#closeListeners ??= []).push(listener);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.readyOn = undefined;
    try {
      this.#closeListeners?.forEach((listener) => listener());
    } finally {
      this.#freeIfUnused();
    }
    const pool = this.#hadWindow && this.block?.pool;
    if (pool) noteClosedUnderWindow(pool, this.byteLength);
  }

  /** Closes it, and frees it no sooner than the work so far on a raw stream is over. */
  closeAfter(stream: bigint): void {
    if (this.closed) return;
    const queue = queueWith(stream);
    if (queue) this.#users.add(queue);
    else if (!this.#keepFor(stream)) throw invalidState('after is a stream that is being captured');
    this.close();
  }

  /** Whether the two begin with the same bytes at different addresses, as after a grow that moved. */
  mirrors(other: Allocation): boolean {
    const lineage = this.block?.lineage;
    return (
      lineage !== undefined && lineage === other.block?.lineage && this.address !== other.address
    );
  }

  #meets(other: Allocation): boolean {
    const startsIn = (a: Allocation, b: Allocation): boolean =>
      a.address >= b.address && a.address - b.address < b.byteLength;
    return startsIn(this, other) || startsIn(other, this) || this.mirrors(other);
  }

  #finishUploads(): void {
    if (uploading.size === 0) return;
    for (const other of uploading)
      if (other === this || this.#meets(other)) other.#upload?.finishNow();
  }

  /** False for a stream that is being captured, whose work no event can stand for. */
  #keepFor(handle: bigint): boolean {
    const stream = handle as CUstream;
    const { context } = queueWith(handle) ?? this;
    if (!this.block || context.fault) return true;
    if (context.run(() => cuStreamIsCapturing(stream)) !== 0) return false;
    releaseAfter(context, [new Mark(context, stream)], this.retain());
    return true;
  }

  #allocate(queue: Queue, allocator: Allocator, initialize?: Initializer): void {
    const block = allocator.reuse?.(queue, this.byteLength) ?? this.#newBlock(queue, allocator);
    try {
      if (typeof initialize === 'function')
        this.context.run(initialize.bind(undefined, block.address));
      if (!block.inGraph && initialize !== 'awaited') this.#ready = queue.mark();
    } catch (error) {
      quietly(this.context, block.free.bind(block, [queue]));
      throw error;
    }
    this.block = block;
  }

  #newBlock(queue: Queue, allocator: Allocator): Block {
    return this.context.run(() => allocator.allocate(queue, this.byteLength));
  }

  #freeIfUnused(): void {
    const { block } = this;
    if (!this.closed || this.#upload || this.#holders > 0 || !block) return;
    this.block = undefined;
    weigh(this.kind, -this.byteLength);
    this.#ready?.release();
    this.#ready = undefined;
    const { only } = this.#users;
    if (!only || !block.recycle?.(only)) this.#free(block);
  }

  #free(block: Block): void {
    const free = (): void => block.free(this.#users.live());
    // Graph memory is meant to be freed by the capture.
    outsideCapture(this.context, block.inGraph ? [] : this.#users.live(), free);
  }
}
