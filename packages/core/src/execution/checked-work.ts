// Which of a stream's work can report a failure, at which times. It is asked as those are reached.
import type { Clock, Watch } from '../context/clock.js';
import type { Context } from '../context/context.js';
import type { DriverStream } from '../context/driver-stream.js';
import {
  addFailure,
  firstFailureTime,
  type Report,
  reviewClosedStreams,
} from '../context/failures.js';

/** Past this, work that no wait has come between shares an entry, so a stream needs few records. */
const mostEntries = 64;

/** How to learn whether some work has failed. */
export interface Check {
  /** Called when the work is over, or else its first part. */
  read(isWhole: boolean): Report | undefined;
  /** A failure that is certain although the work may not be over. */
  foresee?(): Report | undefined;
  release?(): void;
}

/** Work that shares one check. */
interface Entry {
  readonly key: object;
  readonly check: Check;
  readonly firstTime: number;
  lastTime: number;
  hasFailed: boolean;
}

export class CheckedWork implements Watch {
  awaitedTime = 0;
  /** In the order of their first times. */
  readonly #entries: Entry[] = [];
  readonly #latest = new Map<object, Entry>();

  constructor(
    private readonly clock: Clock,
    private readonly context: Context,
  ) {}

  static of({ clock, context }: DriverStream): CheckedWork {
    return (clock.watch ??= new CheckedWork(clock, context)) as CheckedWork;
  }

  /** For the work that is being queued. It may share the check of earlier work with the same key. */
  add<Key extends object, Made extends Check>(
    key: Key,
    makeCheck: (key: Key, context: Context) => Made,
  ): Made {
    const { time } = this.clock;
    const latest = this.#latest.get(key);
    if (latest && (latest.lastTime === time || this.#canExtend(latest))) {
      latest.lastTime = time;
      return latest.check as Made;
    }
    const check = makeCheck(key, this.context);
    const entry = { key, check, firstTime: time, lastTime: time, hasFailed: false };
    this.#entries.push(entry);
    this.#latest.set(key, entry);
    this.#note(entry, check.foresee?.());
    return check;
  }

  /** Notes the failures that are certain by now. */
  foresee(): void {
    for (const entry of this.#entries) this.#note(entry, entry.check.foresee?.());
  }

  reach(time: number): number {
    const entries = this.#entries;
    for (let index = 0, entry; (entry = entries[index]) && entry.firstTime <= time;) {
      const isWhole = entry.lastTime <= time;
      // First, since an observer's code may wait for this stream too.
      if (isWhole) entries.splice(index, 1);
      else index++;
      this.#note(entry, entry.check.read(isWhole));
      if (isWhole) this.#drop(entry);
    }
    // Failed work does not count as over, so that whatever uses its results still comes to follow it.
    return Math.min(time, firstFailureTime(this.clock) - 1);
  }

  close(): void {
    this.reach(Infinity);
    reviewClosedStreams();
  }

  #canExtend({ firstTime }: Entry): boolean {
    return this.#entries.length >= mostEntries && firstTime > this.awaitedTime;
  }

  #note(entry: Entry, report: Report | undefined): void {
    if (!report || entry.hasFailed) return;
    entry.hasFailed = true;
    addFailure(this.clock, entry.firstTime, report);
  }

  #drop(entry: Entry): void {
    if (this.#latest.get(entry.key) === entry) this.#latest.delete(entry.key);
    entry.check.release?.();
  }
}
