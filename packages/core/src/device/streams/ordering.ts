import { inspect } from 'node:util';
import {
  type CUstream,
  CUstream_flags,
  cuStreamGetFlags,
  cuStreamGetPriority,
} from '@cuda-ts/bindings/driver';
import { type AbortOptions, checkOptions } from '../../common/checks.js';
import { closedError, invalidState, wrongType } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import { refuseInCapture } from '../../context/capturing.js';
import type { Green } from '../../context/green.js';
import { Queue } from '../../context/queue.js';
import { EventState, stateOf } from '../../execution/event-state.js';
import type { Device } from '../device.js';
import { Event } from '../event.js';
import type { GreenContext } from '../green/context.js';
import { type MultiprocessorSet, multiprocessorsOf } from '../green/multiprocessors.js';
import { type WorkQueues, workQueuesOf } from '../green/work-queues.js';
import { greenContextsOfStreams } from '../identity.js';

export let queueOf: (stream: unknown, what?: string) => Queue;

const streamsByQueue = new WeakMap<Queue, WeakRef<StreamOrdering>>();

/** Undefined for a queue that is private to us. */
export function streamOf(queue: Queue): StreamOrdering | undefined {
  return streamsByQueue.get(queue)?.deref();
}

export function usableQueueOf(stream: unknown, what?: string): Queue {
  const queue = queueOf(stream, what);
  queue.checkUsable();
  return queue;
}

/** The part of a {@link Stream} that says what it is, orders its work and waits for that. */
export abstract class StreamOrdering {
  /** The device that it runs on. */
  readonly device: Device;
  readonly #queue: Queue;

  static {
    queueOf = (value, what = 'stream') => {
      if (typeof value === 'object' && value !== null && #queue in value) return value.#queue;
      throw wrongType(what, 'a Stream', value);
    };
  }

  /** @internal */
  constructor(device: Device, queue: Queue) {
    if (!(queue instanceof Queue)) throw wrongType('A Stream', 'made by createStream()', device);
    this.device = device;
    this.#queue = queue;
    streamsByQueue.set(queue, new WeakRef(this));
    closeWhenCollected(this, queue);
  }

  /** Its handle, for the bindings. */
  get handle(): CUstream {
    const queue = usableQueueOf(this);
    queue.isExposed = true;
    return queue.handle;
  }

  /** Within {@link Device.priorityRange}. Kernels of a stream with a lower number start first. */
  get priority(): number {
    const { context, handle } = this.#open();
    return context.run(() => cuStreamGetPriority(handle));
  }

  /** Whether its work and that of the legacy default stream go on without waiting for each other. */
  get nonBlocking(): boolean {
    const queue = this.#open();
    if (queue.nonBlocking !== undefined) return queue.nonBlocking;
    if (queue.isCapturing()) {
      throw invalidState("A borrowed stream's flags cannot be read while it is being captured");
    }
    const flags = queue.context.run(() => cuStreamGetFlags(queue.handle));
    return (queue.nonBlocking = (flags & CUstream_flags.CU_STREAM_NON_BLOCKING) !== 0);
  }

  /** The green context that made it, if one did. */
  get greenContext(): GreenContext | undefined {
    return greenContextsOfStreams.get(this);
  }

  /** Those that its kernels run on. */
  get multiprocessors(): MultiprocessorSet {
    const { context, partition } = this.#open();
    return multiprocessorsOf(context.gpu, partition as Green | undefined, this);
  }

  /** How its work shares the hardware's queues. This needs a driver for CUDA 13.1. */
  get workQueues(): WorkQueues {
    const { context, partition } = this.#open();
    return workQueuesOf(context.gpu, partition as Green | undefined);
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#queue.closed;
  }

  /** What Python's `__cuda_stream__` gives: the protocol's version, and the handle. */
  toCudaStream(): [version: 0, handle: bigint] {
    return [0, this.handle];
  }

  /** Marks the end of the work queued so far with `event`, or with a new one. */
  record(event?: Event): Event {
    const queue = this.#queue;
    queue.checkUsable();
    const recorded =
      event === undefined ? new Event(this.device, new EventState(queue.context, true)) : event;
    stateOf('event', recorded).record(queue);
    return recorded;
  }

  /** Makes later work here wait for an event, or for the work queued so far on another stream. */
  wait(eventOrStream: Event | StreamOrdering): void {
    if (eventOrStream instanceof StreamOrdering)
      usableQueueOf(this).follow(usableQueueOf(eventOrStream));
    else if (eventOrStream instanceof Event)
      usableQueueOf(this).waitFor(stateOf('event', eventOrStream).handle);
    else throw wrongType('eventOrStream', 'an Event or a Stream', eventOrStream);
  }

  /** Resolves when the work queued so far is over, and its callbacks have been called. */
  done(options?: AbortOptions): Promise<void> {
    refuseInCapture('done');
    const queue = this.#queue;
    if (options !== undefined || queue.callbacks || !queue.isUsable) return this.#done(options);
    // An async function around it would add to the latency.
    try {
      return queue.done(undefined);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /** The blocking twin of {@link done}. */
  sync(): void {
    refuseInCapture('sync');
    usableQueueOf(this).sync();
  }

  /** Releases it once its work is over. Its arrays, and waits that have begun, are not affected. */
  close(): void {
    this.#queue.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Stream (device ${this.device.ordinal}${this.closed ? ', closed' : ''})`;
  }

  /** For questions, which can be asked inside a capture too. */
  #open(): Queue {
    if (this.closed) throw closedError('The stream');
    return this.#queue;
  }

  async #done(options: AbortOptions | undefined): Promise<void> {
    if (options !== undefined) checkOptions('done', options, ['signal']);
    const { callbacks } = this.#queue;
    await usableQueueOf(this).done(options?.signal);
    if (callbacks) await callbacks;
  }
}
