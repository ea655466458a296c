import { inspect } from 'node:util';
import type { CUstream } from '@cuda-ts/bindings/driver';
import { type AbortOptions, checkOptions } from '../../common/checks.js';
import { wrongType } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import { refuseInCapture } from '../../context/capturing.js';
import { Queue } from '../../context/queue.js';
import { EventState } from '../../execution/event-state.js';
import type { Device } from '../device.js';
import { Event, stateOf } from '../event.js';

export let queueOf: (stream: unknown, what?: string) => Queue;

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
    closeWhenCollected(this, queue);
  }

  /** Its handle, for the bindings. */
  get handle(): CUstream {
    return usableQueueOf(this).handle;
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#queue.closed;
  }

  /** Marks the end of the work queued so far with `event`, or with a new one. */
  record(event?: Event): Event {
    const queue = usableQueueOf(this);
    const recorded = event === undefined ? new Event(new EventState(queue.context, true)) : event;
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
    return this.#done(options);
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

  async #done(options: AbortOptions | undefined): Promise<void> {
    if (options !== undefined) checkOptions('done', options, ['signal']);
    const { callbacks } = this.#queue;
    await usableQueueOf(this).done(options?.signal);
    if (callbacks) await callbacks;
  }
}
