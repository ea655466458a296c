// Which failure records a stream's work writes, at which times. They are read as those are reached.
import type { Clock, Watch } from '../context/clock.js';
import { perContext } from '../context/context.js';
import type { DriverStream, Usable } from '../context/driver-stream.js';
import {
  addFailure,
  checkAtEveryWait,
  firstFailureTime,
  type Report,
  reviewClosedStreams,
} from '../context/failures.js';
import { FailureRecord } from './failure-record.js';

/** Past this, work that no wait has come between shares an entry, so a stream needs few records. */
const mostEntries = 64;

/** Launches that write one record. */
interface Entry {
  readonly record: FailureRecord;
  readonly release: () => void;
  /** Undefined if the record is the entry's own. */
  readonly graph: GraphRecord | undefined;
  readonly firstTime: number;
  lastTime: number;
  report: Report | undefined;
  hasFailed: boolean;
}

class CheckedWork implements Watch {
  awaitedTime = 0;
  /** In the order of their first times. */
  readonly #entries: Entry[] = [];
  readonly #latest = new Map<GraphRecord | undefined, Entry>();
  readonly #clock: Clock;

  constructor(private readonly stream: DriverStream) {
    this.#clock = stream.clock;
  }

  static of(stream: DriverStream): CheckedWork {
    return (stream.clock.watch ??= new CheckedWork(stream)) as CheckedWork;
  }

  /** For the work that is being queued. Returns the record that it is to write. */
  add(graph?: GraphRecord): FailureRecord {
    const { time } = this.#clock;
    const latest = this.#latest.get(graph);
    if (latest && (latest.lastTime === time || this.#canExtend(latest))) {
      latest.lastTime = time;
      return latest.record;
    }
    const record = graph ?? new FailureRecord(this.stream.context);
    const entry: Entry = {
      record,
      release: graph ? graph.retain() : () => record.close(),
      graph,
      firstTime: time,
      lastTime: time,
      report: undefined,
      hasFailed: false,
    };
    record.writers.add(entry);
    this.#entries.push(entry);
    this.#latest.set(graph, entry);
    return record;
  }

  reach(time: number): number {
    const entries = this.#entries;
    let [seen, kept] = [0, 0];
    for (let entry; (entry = entries[seen]) && entry.firstTime <= time; seen++) {
      this.#read(entry);
      if (entry.lastTime > time) entries[kept++] = entry;
      else this.#drop(entry);
    }
    entries.splice(kept, seen - kept);
    // Failed work does not count as over, so that whatever uses its results still comes to follow it.
    return Math.min(time, firstFailureTime(this.#clock) - 1);
  }

  close(): void {
    this.reach(Infinity);
    reviewClosedStreams();
  }

  #canExtend({ firstTime }: Entry): boolean {
    return this.#entries.length >= mostEntries && firstTime > this.awaitedTime;
  }

  #read(entry: Entry): void {
    entry.record.collect();
    if (!entry.report || entry.hasFailed) return;
    entry.hasFailed = true;
    addFailure(this.#clock, entry.firstTime, entry.report);
  }

  #drop(entry: Entry): void {
    if (this.#latest.get(entry.graph) === entry) this.#latest.delete(entry.graph);
    entry.record.writers.delete(entry);
    entry.release();
  }
}

/** The record of a graph's nodes, which every run writes. */
export class GraphRecord extends FailureRecord implements Usable {
  checkFor(): void {}

  prepareFor(stream: DriverStream): void {
    CheckedWork.of(stream).add(this);
  }
}

/** It is never reused, since we cannot know how long another library keeps its graph. */
const capturedRecord = perContext((context) => {
  const record = new FailureRecord(context);
  checkAtEveryWait(context, () => record.take());
  return record;
});

/** The record for a launch that is about to be queued. */
export function recordFor(stream: DriverStream): FailureRecord {
  return stream.isCaptured() ? capturedRecord(stream.context) : CheckedWork.of(stream).add();
}
