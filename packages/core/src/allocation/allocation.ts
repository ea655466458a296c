import {
  cuMemcpyDtoDAsync,
  type CUstream,
  cuStreamIsCapturing,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { closedError, invalidState } from '../common/errors.js';
import { releaseAll } from '../common/lifetime.js';
import { type Steps, together } from '../common/steps.js';
import { areDone, releaseAfter } from '../context/after-work.js';
import type { Context } from '../context/context.js';
import { DriverStream, type RawStream, streamWithHandle } from '../context/driver-stream.js';
import { CheckedWait } from '../context/failures.js';
import { type AccessRange, History, type Replay, type Use } from '../context/history.js';
import { addFollower, follow, isOver, untilOver } from '../context/ordering.js';
import { orderStreams, PooledEvent } from '../context/pooled-event.js';
import { quietly, releaseWhen } from '../context/release.js';
import { Resource } from '../context/resource.js';
import type { Allocator, Block, MemoryKind } from './block.js';
import { defaultAllocator } from './default-allocator.js';
import { noteKeptByArrayBuffer, reportMemory } from './gc.js';
import { list, type Place, placeOfAlias } from './places.js';
import { aliases, pendingTransfers, transfersOver } from './transfers.js';

/** Memory that is there already, and so was allocated on none of our streams. */
export interface ExistingMemory {
  readonly context: Context;
  readonly block: Block;
  /** The work that comes before any use of it. */
  readonly ready?: PooledEvent | undefined;
  /** The stream of its owner, which must wait for each use of ours. */
  readonly producer?: RawStream | undefined;
  /** Its place in a history, where that does not follow from its address. */
  readonly place?: Place | undefined;
}

/**
 * Queues work that other streams wait for, as they do for the allocation. With `'awaited'` they need
 * wait for neither, since the memory is shown to nobody until its stream has been waited for. With
 * `'output'` the allocation gets no event until something has to wait for it.
 */
export type Initializer = ((address: bigint) => void) | 'awaited' | 'output';

/** CUDA memory that outlasts all the work queued on it, whenever it is closed. */
export class Allocation extends Resource {
  /** A stream that can use this memory with no preparation. */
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
  /** Another library has its address without retaining it, so it must not move. */
  declare isExported: true | undefined;
  /** Before this point in the allocating stream, the memory may still be another array's. */
  #ready: PooledEvent | undefined;
  /** An `'output'` has no such event at first. This stream and this time stand in for it. */
  #allocatedOn: DriverStream | undefined;
  #allocatedAt = 0;
  /** JavaScript has waited for its allocation. */
  #isReached = false;
  #hasMoved = false;
  declare private readyOfOriginal: Place['ready'];
  #producer: RawStream | undefined;
  /** These two are set when they are first needed. */
  #history: History | undefined;
  #offset = 0;
  /** Set while an import of its bytes can find its history. */
  #unlist: (() => void) | undefined;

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
      this.#producer = origin.producer;
      if (origin.place) this.#enter(origin.place);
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

  /** A transfer that will wait its turn in `inTurn` leaves the earlier ones running. */
  override prepareFor(stream: DriverStream, isTransfer = false): void {
    if (this.readyOn === stream) return;
    this.block?.checkPresent?.();
    this.#finishTransfers(isTransfer);
    if (!this.hasUser(stream)) {
      for (const { event } of this.#readyEvents()) stream.queueWait(event);
      if (this.#allocatedOn) follow(stream, this.#allocatedOn, this.#allocatedAt);
    }
    this.addUser(stream);
    if (this.#producer) return addFollower(this.#producer, stream);
    if (isTransfer && pendingTransfers.has(this)) return;
    // A peer's access can be taken away, and a launch's short path knows only the first address.
    if (stream.context === this.context && !this.#hasMoved && !this.closed) this.readyOn = stream;
  }

  /** Orders work that reads or writes a range, and notes it. Call {@link prepareFor} first. */
  order(stream: DriverStream, range: AccessRange, replay?: Replay): Use {
    const use = this.#getHistory().add(stream, this, this.#inHistory(range), replay);
    if (this.readyOn !== stream) use.readyOn = undefined;
    return use;
  }

  /** Whether it is known that JavaScript can touch the range now. */
  isReady(range: AccessRange): boolean {
    if (pendingTransfers.size > 0 || !this.#isReached) return false;
    return this.#getHistory().isReady(this.#inHistory(range));
  }

  /** Waits for the work so far that conflicts with the range, and for the allocation itself. */
  *untilReady(range: AccessRange): Steps<void> {
    this.#recordReady();
    const release = this.retain();
    const times = [...this.#getHistory().timesToAwait(this.#inHistory(range))];
    const checked = CheckedWait.behind(this.context, this, () =>
      times.map(([{ clock }, time]) => ({ ...clock.point(true), time })),
    );
    try {
      const waits = times.map(([stream, time]) => untilOver(stream, time));
      const ready = this.#ready;
      if (!this.#isReached) waits.push(...this.#readyEvents().map((event) => event.untilDone()));
      const all = together([...waits, ...transfersOver(this).map((queue) => queue.untilEmpty())]);
      yield* checked?.during(all, () => times.every((each) => isOver(...each))) ?? all;
      if (ready === this.#ready) this.#isReached = true;
      checked?.finish();
    } finally {
      checked?.end();
      release();
    }
  }

  /** Call before its address goes to someone who may import it again. */
  expose(): void {
    if (this.#unlist || !this.block || this.byteLength === 0) return;
    const history = this.#getHistory();
    const ready = (): PooledEvent | undefined => this.#recordReady();
    const { offset = 0 } = this.block;
    const start = this.address - BigInt(offset);
    this.#unlist ??= list(start, { history, offset: this.#offset - offset, ready });
    this.block.expose?.();
  }

  /** Has each stream and graph prepare it again before its next use. */
  invalidate(): void {
    this.readyOn = undefined;
    this.#history?.invalidate();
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
      this.#allocatedOn = undefined;
      this.#isReached = false;
      this.invalidate();
      this.#unlist?.();
      this.#unlist = undefined;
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
    this.#history?.close(this);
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
    // Borrowed memory may be imported again while our work on it is still running.
    if (this.#unlist && this.isAlias) releaseAfter(this.context, this.users(), this.#unlist);
    else this.#unlist?.();
    if (!onlyUser || !block.cache?.(onlyUser)) this.#free(block, this.users());
  }

  /** Gives an output the event that it has gone without. */
  #recordReady(): PooledEvent | undefined {
    const stream = this.#allocatedOn;
    if (!stream || !this.block || stream.destroyed || stream.isCaptured()) return this.#ready;
    this.#allocatedOn = undefined;
    if (this.#allocatedAt > stream.clock.over) this.#ready = stream.record();
    return this.#ready;
  }

  /** Its own, and that of the array of ours that it is an import of. */
  #readyEvents(): PooledEvent[] {
    if (this.isAlias) this.#getHistory();
    return [this.#ready, this.readyOfOriginal?.()].filter((event) => event !== undefined);
  }

  #getHistory(): History {
    return this.#history ?? this.#findHistory();
  }

  #findHistory(): History {
    const { block, isAlias, byteLength } = this;
    if (!isAlias || !block || byteLength === 0) return (this.#history = new History());
    return this.#enter(this.context.run(() => placeOfAlias(block)));
  }

  #enter({ history, offset, ready, unlist }: Place): History {
    this.readyOfOriginal = ready;
    this.#offset = offset;
    this.#unlist = unlist;
    return (this.#history = history);
  }

  #inHistory(range: AccessRange): AccessRange {
    const offset = this.#offset;
    if (offset === 0) return range;
    return { start: range.start + offset, end: range.end + offset, isWrite: range.isWrite };
  }

  #finishTransfers(exceptOwn: boolean): void {
    if (pendingTransfers.size === 0) return;
    for (const queue of transfersOver(this, exceptOwn)) queue.finishSync();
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
      if (initialize === 'output' && !block.inGraph) {
        this.#allocatedOn = stream;
        this.#allocatedAt = stream.clock.time;
      } else if (!block.inGraph && initialize !== 'awaited') {
        this.#ready = stream.record();
      }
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
