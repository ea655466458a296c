import { inspect } from 'node:util';
import { type AbortOptions, checkMadeBy } from '../../common/checks.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import { Subscription } from './subscription.js';

/** What to watch for. */
export interface WatchOptions<Type> extends AbortOptions {
  /** By default, all that can be reported. */
  readonly types?: readonly Type[] | undefined;
}

/**
 * Events, for `for await`. Leaving the loop, a failure or the signal closes it. It keeps the process
 * alive only while an event is awaited.
 * @see docs/monitoring.md
 */
export class EventWatcher<Event> implements AsyncIterableIterator<Event> {
  readonly #subscription: Subscription<Event>;

  /** @hidden */
  constructor(subscription: Subscription<Event>, signal: AbortSignal | undefined) {
    checkMadeBy('An EventWatcher', 'watchDevices() or watchDriver()', subscription, Subscription);
    this.#subscription = subscription;
    subscription.abortOn(signal);
    closeWhenCollected(this, subscription);
  }

  /** Whether it has stopped watching. */
  get closed(): boolean {
    return this.#subscription.closed;
  }

  /** The next event. It rejects with the signal's reason if that aborts. */
  next(): Promise<IteratorResult<Event, undefined>> {
    // The callback keeps this object from being collected, which would close it during the wait.
    return this.#subscription.events.next().finally(() => this);
  }

  /** Closes it, and resolves once the driver has let go. */
  async return(): Promise<IteratorResult<Event, undefined>> {
    this.close();
    await this.#subscription.freed;
    return { done: true, value: undefined };
  }

  /** Stops watching. A loop that waits for an event ends without an error. */
  close(): void {
    this.#subscription.close();
  }

  /** Closes it. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** It is its own iterator. */
  [Symbol.asyncIterator](): this {
    return this;
  }

  /** @internal */
  [inspect.custom](): string {
    return `EventWatcher (${this.closed ? 'closed' : 'watching'})`;
  }
}
