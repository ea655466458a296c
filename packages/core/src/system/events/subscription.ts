// Owns one of NVML's event sets. NVML's wait cannot be interrupted, and a set must not be freed
// during one. So it waits for 100 ms at a time, in the background, and only while a caller awaits an event.
import { untilSettled } from '../../common/abort.js';
import { hasCode } from '../../common/errors.js';
import { warnOfCleanUp } from '../../common/lifetime.js';

export interface EventSet<Event> {
  wait(milliseconds: number): Promise<Event[]>;
  free(): Promise<void> | void;
}

export class Subscription<Event> {
  closed = false;
  readonly events = this.#read();
  /** Settles once the set has been freed. */
  readonly freed: Promise<void>;
  readonly #set: EventSet<Event>;
  #failure: { reason: unknown } | undefined;
  #lastWait: Promise<void> | undefined;
  #wakeReader: ((events: Event[]) => void) | undefined;
  #onClose: (() => void) | undefined;

  constructor(set: EventSet<Event>) {
    this.#set = set;
    this.freed = new Promise<void>((resolve) => (this.#onClose = resolve))
      .then(() => this.#lastWait)
      .then(() => set.free())
      .catch(warnOfCleanUp);
  }

  abortOn(signal: AbortSignal | undefined): void {
    void untilSettled(this.freed, signal, () => this.close({ reason: signal?.reason }));
  }

  /** Ends `events` at once. With a failure, its next result is a rejection. */
  close(failure?: { reason: unknown }): void {
    if (this.closed) return;
    this.closed = true;
    this.#failure = failure;
    this.#wakeReader?.([]);
    this.#onClose?.();
  }

  async *#read(): AsyncGenerator<Event, undefined> {
    while (!this.closed) {
      const batch = await new Promise<Event[]>((resolve) => {
        this.#wakeReader = resolve;
        this.#lastWait = this.#set.wait(100).then(resolve, (reason: unknown) => {
          if (hasCode(reason, 'NVML_ERROR_TIMEOUT')) resolve([]);
          else this.close({ reason });
        });
      });
      for (const event of batch) if (!this.closed) yield event;
    }
    if (this.#failure) throw this.#failure.reason;
  }
}
