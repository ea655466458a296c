import { inspect } from 'node:util';
import type { CUevent } from '@cuda-ts/bindings/driver';
import { type AbortOptions, checkBoolean, checkOptions } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import { refuseInCapture, unlessCapturing } from '../context/capturing.js';
import type { Context } from '../context/context.js';
import { EventState, readStatesWith, stateOf } from '../execution/event-state.js';
import { type SharedEvent, SharedEventState } from '../execution/shared-event.js';
import { notShareable } from '../memory/sharing/errors.js';
import type { Device } from './device.js';

/** Options of {@link Device.createEvent}. */
export interface EventOptions {
  /** Whether it can measure time: by default, unless `shareable`. Recording is cheaper without. */
  readonly timing?: boolean | undefined;
  /** Whether {@link Event.share} works. Such an event cannot measure time. */
  readonly shareable?: boolean | undefined;
  /** Whether {@link Event.sync} sleeps instead of spinning. `done()` never spins for long. */
  readonly blockingSync?: boolean | undefined;
}

/**
 * A point in a stream's work, once {@link Stream.record} has put it there.
 * @example
 * ```ts
 * const start = stream.record();
 * stream.zeros(2 ** 20, 'float32').close();
 * const end = stream.record();
 * await end.done();
 * console.log(end.elapsedSince(start), 'ms');
 * ```
 * @see docs/async.md#waiting
 */
export class Event {
  /** The device whose streams can record it. */
  readonly device: Device;
  readonly #state: EventState;

  static {
    readStatesWith((event) => (event as Event).#state);
  }

  /** @internal */
  constructor(device: Device, state: EventState) {
    if (!(state instanceof EventState)) {
      throw wrongType('An Event', 'made by device.createEvent() or stream.record()', device);
    }
    this.device = device;
    this.#state = state;
    closeWhenCollected(this, state);
  }

  /** Whether it can measure time. */
  get timing(): boolean {
    return this.#state.timing;
  }

  /** Whether {@link sync} sleeps instead of spinning. */
  get blockingSync(): boolean {
    return this.#state.blockingSync;
  }

  /** Whether {@link share} works. */
  get shareable(): boolean {
    return this.#state.shareable;
  }

  /** Its latest recording, for the bindings to query or wait for until it is recorded again. */
  get handle(): CUevent {
    return this.#state.handle;
  }

  /** Whether the GPU has reached it. */
  get isDone(): boolean {
    return this.#state.isDone();
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#state.closed;
  }

  /** Resolves when the GPU reaches the point that it marks now. */
  done(options: AbortOptions = {}): Promise<void> {
    return unlessCapturing('done', async () => {
      checkOptions('done', options, ['signal']);
      await this.#state.done(options.signal);
    });
  }

  /** The blocking twin of {@link done}. */
  sync(): void {
    refuseInCapture('sync');
    this.#state.sync();
  }

  /** The GPU's time from `start` to this event, in milliseconds. Both must be done. */
  elapsedSince(start: Event): number {
    return this.#state.elapsedSince(stateOf('start', start));
  }

  /** Plain JSON, with which another thread or process can record it and wait for it. */
  share(): SharedEvent {
    if (this.#state instanceof SharedEventState) return this.#state.share(this);
    throw notShareable('Only an event that was made with { shareable: true } can be shared');
  }

  /** Releases it. Waits that have begun are not affected. */
  close(): void {
    this.#state.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Event (device ${this.#state.context.gpu.ordinal}${this.closed ? ', closed' : ''})`;
  }
}

export function createEvent(
  device: Device,
  getContext: () => Context,
  options: EventOptions,
): Event {
  checkOptions('createEvent', options, ['timing', 'shareable', 'blockingSync']);
  const shareable = checkBoolean('shareable', options.shareable ?? false);
  const timing = checkBoolean('timing', options.timing ?? !shareable);
  const blockingSync = checkBoolean('blockingSync', options.blockingSync ?? false);
  if (!shareable) return new Event(device, new EventState(getContext(), timing, blockingSync));
  if (timing) throw wrongValue('timing', 'false for a shareable event', timing);
  return new Event(device, SharedEventState.create(getContext(), blockingSync));
}
