// The life of one of NVML's event sets. NVML's wait cannot be interrupted, and a set must not be
// freed under it, so it waits in slices, on a thread of ours, and only while an event is asked for.
import { untilSettled } from '../../common/abort.js';
import { hasCode } from '../../common/errors.js';
import { Fifo } from '../../common/fifo.js';
import { warnOfCleanUp } from '../../common/lifetime.js';

export interface EventSet<Event> {
  wait(milliseconds: number): Promise<Event[]>;
  free(): Promise<void> | void;
}

interface Taker<Event> {
  /** Kept from the collector, which would close it under this wait. */
  readonly owner: object;
  resolve(result: IteratorResult<Event, undefined>): void;
  reject(reason: unknown): void;
}

const sliceMilliseconds = 100;

export class Subscription<Event> {
  closed = false;
  /** Settles once the set has been freed. */
  readonly freed: Promise<void>;
  readonly #set: EventSet<Event>;
  readonly #events = new Fifo<Event>();
  readonly #takers = new Fifo<Taker<Event>>();
  #failure: { reason: unknown } | undefined;
  #isWaiting = false;
  #allowFree = (): void => undefined;

  constructor(set: EventSet<Event>) {
    this.#set = set;
    this.freed = new Promise<void>((resolve) => (this.#allowFree = resolve))
      .then(() => set.free())
      .catch(warnOfCleanUp);
  }

  abortOn(signal: AbortSignal | undefined): void {
    void untilSettled(this.freed, signal, () => this.#end({ reason: signal?.reason }));
  }

  next(owner: object): Promise<IteratorResult<Event, undefined>> {
    return new Promise((resolve, reject) => {
      this.#takers.push({ owner, resolve, reject });
      this.#serve();
    });
  }

  close(): void {
    this.#end(undefined);
  }

  #end(failure: { reason: unknown } | undefined): void {
    if (this.closed) return;
    this.closed = true;
    this.#failure = failure;
    this.#serve();
  }

  #serve(): void {
    while (this.#takers.size > 0 && (this.closed || this.#events.size > 0)) {
      const taker = this.#takers.shift() as Taker<Event>;
      if (!this.closed) taker.resolve({ done: false, value: this.#events.shift() as Event });
      else if (this.#failure) taker.reject(this.#failure.reason);
      else taker.resolve({ done: true, value: undefined });
      this.#failure = undefined;
    }
    if (this.#isWaiting) return;
    if (this.closed) this.#allowFree();
    else if (this.#takers.size > 0) void this.#wait();
  }

  async #wait(): Promise<void> {
    this.#isWaiting = true;
    try {
      for (const event of await this.#set.wait(sliceMilliseconds)) this.#events.push(event);
    } catch (reason) {
      if (!hasCode(reason, 'NVML_ERROR_TIMEOUT')) this.#end({ reason });
    }
    this.#isWaiting = false;
    this.#serve();
  }
}
