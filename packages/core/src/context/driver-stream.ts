import {
  CU_STREAM_PER_THREAD,
  type CUcontext,
  type CUevent,
  type CUgreenCtx,
  type CUstream,
  CUstream_flags,
  cuStreamDestroy,
  cuStreamIsCapturing,
  cuStreamQuery,
  cuStreamSynchronize,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { owned } from '@cuda-ts/bindings/support';
import { closedError, hasCode, invalidState } from '../common/errors.js';
import { RefCount } from '../common/ref-count.js';
import { perform, type Steps } from '../common/steps.js';
import { Clock, type Point, reach } from './clock.js';
import { type Context, perContext } from './context.js';
import { destroyOnceSeen } from './failures.js';
import { PooledEvent } from './pooled-event.js';
import { quietly, releaseWhen } from './release.js';
import { waitForEvent } from './waiting.js';
import { WorkLog } from './work-log.js';

/** Something that GPU work uses, and that must outlast that work: memory, a texture, code. */
export interface Usable {
  /** Throws if it is closed, or if work in this context cannot reach it. */
  checkFor(context: Context, what: string): void;
  /** Call before queuing work that uses it. It must be open or retained. */
  prepareFor(stream: DriverStream): void;
  /** Keeps it, even if it is closed, until the returned function is called once. */
  retain(): () => void;
}

/** The share of a device that a green context has. */
export interface Partition extends Usable {
  readonly green: CUgreenCtx;
  /** The green context in the form that a graph's node takes. */
  readonly handle: CUcontext;
  readonly multiprocessorCount: number;
  readonly released: boolean;
}

/** An event that a stream keeps, for other streams to wait for. */
export type OrderingEvent = RefCount & { readonly event: PooledEvent };

/** Any library's stream, whose handle must not be used once it may be gone. */
export interface RawStream {
  readonly handle: bigint;
  readonly isGone: () => boolean;
}

/** The streams of a context that have not been destroyed. */
export const streamsOf = perContext(() => new Set<DriverStream>());

const byHandle = new Map<bigint, DriverStream>();

/** The stream of this thread that a raw handle stands for, if any. */
export function streamWithHandle(handle: bigint): DriverStream | undefined {
  return byHandle.get(handle);
}

/** A `CUstream`: the one under a public `Stream`, or one that is private to us. */
export class DriverStream extends RefCount {
  /** Only the closing of a borrowed stream changes it. */
  handle: CUstream;
  /** Undefined for a borrowed stream, until the driver has been asked. */
  nonBlocking: boolean | undefined = true;
  /** Someone else has had its handle, and so may begin a capture on it at any time. */
  isExposed = false;
  /** The calls of `enqueue` that are running. */
  enqueueDepth = 0;
  /** One of those has lent out its handle. */
  isLent = false;
  /** The callback of `stream.capture()` is running, and is to give its work to the builder. */
  isRecording = false;
  /** Resolves when the host callbacks queued so far have been called. It never rejects. */
  callbacks: Promise<void> | undefined;
  /** The last state, after `closed` and `released`: its work is over, and its handle is gone. */
  destroyed = false;
  /** It takes no part in automatic ordering. */
  isManual = false;
  readonly clock = new Clock();
  readonly log = new WorkLog(this.clock);
  /** Oldest first. */
  readonly orderingEvents: OrderingEvent[] = [];
  /** Set if an event is to follow the work being queued. These raw streams then wait for it. */
  followers: Set<RawStream> | undefined;
  readonly #releasePartition: (() => void) | undefined;

  /** It takes over `existing`. Without a `partition`, its kernels have the whole device. */
  constructor(
    readonly context: Context,
    existing?: bigint,
    readonly partition?: Partition,
  ) {
    super();
    this.handle =
      (existing as CUstream | undefined) ??
      context.run(() => owned.cuStreamCreate(CUstream_flags.CU_STREAM_NON_BLOCKING));
    this.#releasePartition = partition?.retain();
    streamsOf(context).add(this);
    context.workLogs.add(this.log);
    // A default stream has the same handle on every device.
    if (this.handle > CU_STREAM_PER_THREAD && !byHandle.has(this.handle)) {
      byHandle.set(this.handle, this);
    }
  }

  get isUsable(): boolean {
    return !this.closed && !this.isRecording && !this.context.fault;
  }

  /** Otherwise there is no need to ask the driver whether it is. */
  get mayBeCaptured(): boolean {
    return this.isExposed || this.isLent;
  }

  checkUsable(): void {
    if (this.isUsable) return;
    if (this.closed) throw closedError('The stream');
    if (!this.isRecording) return this.context.throwIfLost();
    throw invalidState(
      'The stream is being captured. Queue the work on the builder that the callback is given, ' +
        'as in stream.capture((c) => c.launch(…))',
    );
  }

  /** An event at the end of the work queued so far. */
  record(): PooledEvent {
    return new PooledEvent(this.context, this.handle);
  }

  /** The end of the work so far. Call it between pieces of work. A capture has no such point. */
  point(spare?: Point): Point | undefined {
    return this.isCaptured() ? undefined : this.clock.point(this.enqueueDepth > 0, spare);
  }

  /** As {@link record}, with the {@link point} that whoever waits for the event then knows of. */
  recordPoint(): PooledEvent {
    return new PooledEvent(this.context, this.handle, this.point());
  }

  /** Makes later work here wait for an event's last recording. */
  queueWait(event: CUevent): void {
    this.context.run(() => cuStreamWaitEvent(this.handle, event, 0));
  }

  isIdle(): boolean {
    return this.destroyed || this.context.run(() => cuStreamQuery(this.handle));
  }

  /** Whether someone has begun a capture on its handle. A query or a wait would spoil that. */
  isCapturing(): boolean {
    try {
      return !this.destroyed && this.context.run(() => cuStreamIsCapturing(this.handle)) !== 0;
    } catch (error) {
      // The legacy stream, while one that it waits for is being captured.
      if (hasCode(error, 'CUDA_ERROR_STREAM_CAPTURE_IMPLICIT')) return true;
      throw error;
    }
  }

  /** The same, with no driver call for a stream whose handle nobody has. */
  isCaptured(): boolean {
    return this.mayBeCaptured && this.isCapturing();
  }

  /** A captured transfer would leave its graph using a staging buffer that we then reuse. */
  refuseIfCaptured(): void {
    if (!this.isUsable || !this.isCaptured()) return;
    throw invalidState('The stream is being captured, so it can neither wait nor transfer');
  }

  sync(): void {
    this.context.run(() => cuStreamSynchronize(this.handle));
  }

  /** As {@link sync}, and notes that the work so far is over. Call it between pieces of work. */
  syncPoint(): void {
    const point = this.clock.point(this.enqueueDepth > 0);
    this.sync();
    reach(point);
  }

  /** It throws, and does not reject, if the wait cannot begin. */
  done(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    this.refuseIfCaptured();
    const event = this.recordPoint();
    return waitForEvent(this.context, event, signal, event, this);
  }

  /** {@link sync} or {@link done}, as a step. */
  untilDone(): Steps<void> {
    return perform({ block: () => this.syncPoint(), start: (signal) => this.done(signal) });
  }

  /** The handle lasts until the work is over, so that frees can still be ordered after that work. */
  protected override destroy(): void {
    releaseWhen(
      this.context,
      () => !this.isCapturing() && this.isIdle(),
      () => {
        // It is idle. Only a synchronize tells a pool that what was freed here can be trimmed.
        quietly(this.context, () => this.syncPoint());
        destroyOnceSeen(this.clock, () => {
          quietly(this.context, () => cuStreamDestroy(this.handle));
          this.forget();
        });
      },
    );
  }

  protected replaceHandle(handle: CUstream): void {
    if (byHandle.get(this.handle) === this) byHandle.delete(this.handle);
    this.handle = handle;
  }

  /** Stops using its handle. */
  protected forget(): void {
    if (byHandle.get(this.handle) === this) byHandle.delete(this.handle);
    this.destroyed = true;
    this.clock.over = Infinity;
    this.clock.watch?.close();
    for (const each of this.orderingEvents.splice(0)) each.close();
    streamsOf(this.context).delete(this);
    this.context.workLogs.delete(this.log);
    this.#releasePartition?.();
  }
}

/** For allocations and frees that belong to no stream of the user's. It never waits for a kernel. */
export const spareStream = perContext((context) => new DriverStream(context));
