import {
  CU_STREAM_PER_THREAD,
  type CUcontext,
  type CUevent,
  type CUstream,
  CUstream_flags,
  cuStreamCreate,
  cuStreamDestroy,
  cuStreamIsCapturing,
  cuStreamQuery,
  cuStreamSynchronize,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { closedError, hasCode, invalidState } from '../common/errors.js';
import { perform, type Steps } from '../common/steps.js';
import { type Context, perContext } from './context.js';
import { Mark } from './mark.js';
import { quietly, releaseWhenIdle } from './release.js';
import type { Consumer, Resource } from './resource.js';
import { waitForEvent } from './waiting.js';

/** The queues of a context that are not retired. */
export const queuesOf = perContext(() => new Set<Queue>());

/** Whether none of them has work. This asks nothing that would end a capture. */
export function areQuiet(all: Iterable<Queue>): boolean {
  const queues = [...all];
  return !queues.some((queue) => queue.isCapturing()) && queues.every((queue) => queue.isIdle());
}

function recordingError(): TypeError {
  const message =
    'The stream is being captured. Queue the work on the builder that the callback is given, ' +
    'as in stream.capture((c) => c.launch(…))';
  return invalidState(message);
}

const byHandle = new Map<bigint, Queue>();

/** The queue of this thread that a raw handle stands for, if any. */
export function queueWith(handle: bigint): Queue | undefined {
  return byHandle.get(handle);
}

/** The share of a device that a green context has. */
export interface Partition extends Resource {
  /** The green context, in the form that a graph's kernel node takes. */
  readonly handle: CUcontext;
  readonly multiprocessorCount: number;
}

/** A CUDA stream, as the folders below `device` see it. */
export class Queue implements Consumer {
  /** Only the closing of a borrowed stream changes it. */
  handle: CUstream;
  /** Undefined if its kernels have the whole device. */
  readonly partition: Partition | undefined;
  /** Undefined for a borrowed stream, until the driver has been asked. */
  nonBlocking: boolean | undefined = true;
  /** Someone else has had its handle, and so may be capturing it. */
  isExposed = false;
  closed = false;
  /** The callback of `stream.capture()` is running, and is to queue its work elsewhere. */
  recording = false;
  /** Resolves when the host callbacks queued so far have been called. It never rejects. */
  callbacks: Promise<void> | undefined;
  /** It was closed, its work is over, and its handle is gone. */
  retired = false;
  #borrowers = 0;
  readonly #releasePartition: (() => void) | undefined;

  /** It takes over `existing`, such as the stream of a queue whose thread has ended. */
  constructor(
    readonly context: Context,
    existing?: bigint,
    partition?: Partition,
  ) {
    this.handle =
      (existing as CUstream | undefined) ??
      context.run(() => cuStreamCreate(CUstream_flags.CU_STREAM_NON_BLOCKING));
    this.partition = partition;
    this.#releasePartition = partition?.retain();
    queuesOf(context).add(this);
    // A default stream has the same handle on every device.
    if (this.handle > CU_STREAM_PER_THREAD && !byHandle.has(this.handle)) {
      byHandle.set(this.handle, this);
    }
  }

  get isUsable(): boolean {
    return !this.closed && !this.recording && !this.context.fault;
  }

  checkUsable(): void {
    if (this.closed) throw closedError('The stream');
    if (this.recording) throw recordingError();
    this.context.throwIfLost();
  }

  use(resource: Resource, what: string): void {
    resource.checkFor(this.context, what);
    resource.prepareFor(this);
  }

  /** The end of the work queued so far. */
  mark(): Mark {
    return new Mark(this.context, this.handle);
  }

  /** Makes later work here wait for an event's last recording. */
  waitFor(event: CUevent): void {
    this.context.run(() => cuStreamWaitEvent(this.handle, event, 0));
  }

  /** Makes later work here wait for the work queued so far on `other`. */
  follow(other: Queue): void {
    const mark = other.mark();
    try {
      this.waitFor(mark.event);
    } finally {
      mark.release();
    }
  }

  isIdle(): boolean {
    return this.retired || this.context.run(() => cuStreamQuery(this.handle));
  }

  /** Whether its work is being recorded into a graph, by way of the bindings. */
  isCapturing(): boolean {
    try {
      return !this.retired && this.context.run(() => cuStreamIsCapturing(this.handle)) !== 0;
    } catch (error) {
      // The legacy stream, while one that it waits for is being captured.
      if (hasCode(error, 'CUDA_ERROR_STREAM_CAPTURE_IMPLICIT')) return true;
      throw error;
    }
  }

  /** For what waits later. The capture could end first, and its graph go on using our staging. */
  refuseIfCaptured(): void {
    if (!this.isExposed || !this.isUsable || !this.isCapturing()) return;
    throw invalidState('The stream is being captured, so it can neither wait nor transfer');
  }

  sync(): void {
    this.context.run(() => cuStreamSynchronize(this.handle));
  }

  /** It throws, and does not reject, if the wait cannot begin. */
  done(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    this.refuseIfCaptured();
    const mark = this.mark();
    return waitForEvent(this.context, mark, signal, mark, this);
  }

  /** Waits for the work queued so far. */
  drain(): Steps<void> {
    return perform({ block: () => this.sync(), start: (signal) => this.done(signal) });
  }

  /** Keeps it from destroying its handle, until the returned function is called once. */
  retain(): () => void {
    this.#borrowers++;
    return () => {
      this.#borrowers--;
    };
  }

  /** The handle lasts until the work is over, so that what that work uses can be ordered after it. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    releaseWhenIdle(
      this.context,
      () => this.#borrowers === 0 && !this.isCapturing() && this.isIdle(),
      () => {
        this.#forget();
        // It is idle. Only this tells a pool that what was freed here can be trimmed.
        quietly(this.context, () => this.sync());
        quietly(this.context, () => cuStreamDestroy(this.handle));
        this.#releasePartition?.();
      },
    );
  }

  /** Ends it at once, and leaves its handle alone. */
  protected retire(): void {
    this.closed = true;
    this.#forget();
    this.#releasePartition?.();
  }

  protected replaceHandle(handle: CUstream): void {
    this.#unlist();
    this.handle = handle;
  }

  #forget(): void {
    this.retired = true;
    queuesOf(this.context).delete(this);
    this.#unlist();
  }

  #unlist(): void {
    if (byHandle.get(this.handle) === this) byHandle.delete(this.handle);
  }
}
