import { inspect } from 'node:util';
import { type AbortOptions, checkBoolean, checkOptions } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import type { Context } from '../context/context.js';
import { EventState } from '../execution/event-state.js';
import { type SharedEvent, SharedEventState } from '../execution/shared-event.js';
import { notShareable } from '../memory/sharing/errors.js';

/** Options of {@link Device.createEvent}. */
export interface EventOptions {
  /** Whether it can measure time, which is the default. One that cannot is cheaper to record. */
  readonly timing?: boolean | undefined;
  /** Whether {@link Event.share} works. Such an event cannot measure time. */
  readonly shareable?: boolean | undefined;
}

export let stateOf: (what: string, event: unknown) => EventState;

/** A point in a stream's work, once {@link Stream.record} has put it there. */
export class Event {
  readonly #state: EventState;

  static {
    stateOf = (what, value) => {
      if (typeof value === 'object' && value !== null && #state in value) return value.#state;
      throw wrongType(what, 'an Event', value);
    };
  }

  /** @internal */
  constructor(state: EventState) {
    if (!(state instanceof EventState)) {
      throw wrongType('An Event', 'made by device.createEvent() or stream.record()', state);
    }
    this.#state = state;
    closeWhenCollected(this, state);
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
  async done(options: AbortOptions = {}): Promise<void> {
    checkOptions('done', options, ['signal']);
    await this.#state.done(options.signal);
  }

  /** The blocking twin of {@link done}. */
  sync(): void {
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

export function createEvent(getContext: () => Context, options: EventOptions): Event {
  checkOptions('createEvent', options, ['timing', 'shareable']);
  const shareable = checkBoolean('shareable', options.shareable ?? false);
  const timing = checkBoolean('timing', options.timing ?? !shareable);
  if (!shareable) return new Event(new EventState(getContext(), timing));
  if (timing) throw wrongValue('timing', 'false for a shareable event', timing);
  return new Event(SharedEventState.create(getContext()));
}
