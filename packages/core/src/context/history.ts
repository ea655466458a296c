// Automatic ordering. Memory remembers which streams have read or written which of its bytes, and
// new work waits for the earlier work on other streams that it conflicts with.
import type { DriverStream, Usable } from './driver-stream.js';
import { follow } from './ordering.js';

/** For each stream and direction. More are merged, which can only cause a needless wait. */
const mostRanges = 16;

/** The runs of a graph on one stream. To set its `time` renews all the uses that are bound to it. */
export interface Replay {
  time: number;
  /** Something has come between two runs, so the next one has to declare its uses again. */
  isStale: boolean;
}

/** Some bytes, and whether they are written or only read. */
export interface AccessRange {
  readonly start: number;
  readonly end: number;
  readonly isWrite: boolean;
}

/** The latest time at which a stream has read, or written, a range. */
export class Use implements AccessRange {
  // Assigned, since V8 would box a number in a field that began as undefined.
  /** Its stream, for as long as that can repeat this use with no more than to set {@link time}. */
  declare readyOn: DriverStream | undefined;
  declare time: number;
  declare readonly stream: DriverStream;
  /** The allocation that it was made through, where several have the same bytes. */
  declare readonly owner: object;
  declare start: number;
  declare end: number;
  declare readonly isWrite: boolean;
  declare replay: Replay | undefined;
  /** How many of the replay's accesses it stands for. */
  declare bindings: number;
  declare isMerged: boolean;
  /** The user has the address for work of their own, so it lasts until something waits for it. */
  declare isOpen: boolean;

  constructor(stream: DriverStream, owner: object, { start, end, isWrite }: AccessRange) {
    this.readyOn = undefined;
    this.time = this.bindings = 0;
    this.stream = stream;
    this.owner = owner;
    this.start = start;
    this.end = end;
    this.isWrite = isWrite;
    this.replay = undefined;
    this.isMerged = this.isOpen = false;
  }

  get lastTime(): number {
    if (this.isOpen) return this.stream.clock.time;
    return this.replay ? Math.max(this.time, this.replay.time) : this.time;
  }

  get isOver(): boolean {
    return this.lastTime <= this.stream.clock.over;
  }

  conflictsWith({ start, end, isWrite }: AccessRange): boolean {
    const overlaps = Math.max(start, this.start) < Math.min(end, this.end);
    return overlaps && (isWrite || this.isWrite) && !this.stream.isManual;
  }

  /** Undoes one binding to a replay, whose later runs then no longer renew it. */
  unbind(replay: Replay | undefined): void {
    if (replay === this.replay && !this.isMerged && --this.bindings === 0) this.detach();
  }

  detach(): void {
    this.time = this.lastTime;
    this.replay = undefined;
    this.bindings = 0;
  }

  /** Has whatever would repeat it look for conflicts again. */
  invalidate(): void {
    this.readyOn = undefined;
    if (this.replay) this.replay.isStale = true;
    this.detach();
    this.isOpen = false;
  }
}

/** Stands where there is no use yet, so that a launch need not test for that. */
export const noUse = new Use(undefined as never, {}, { start: 0, end: 0, isWrite: false });

function contains(outer: AccessRange, inner: AccessRange): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** The uses of some memory that later work may have to wait for. */
export class History {
  #uses: Use[] = [];

  /**
   * Orders the work that is about to be queued on `stream`, and notes its use. The result is ready
   * on that stream, unless a capture has kept it from being ordered.
   */
  add(stream: DriverStream, owner: object, range: AccessRange, replay?: Replay): Use {
    let [isShared, isOrdered] = [false, true];
    for (const use of this.#uses) {
      if (use.replay?.isStale) use.detach();
      if (use.stream === stream) continue;
      isShared = true;
      if (stream.isManual || !use.conflictsWith(range)) continue;
      use.invalidate();
      if (!follow(stream, use.stream, use.time)) isOrdered = false;
    }
    if (isShared) isShared = this.#prune(stream, range);
    const use = this.#useFor(stream, owner, range, replay, isShared);
    use.time = stream.clock.time;
    use.readyOn = isOrdered ? stream : undefined;
    if (!replay) return use;
    use.replay = replay;
    use.bindings++;
    if (!isOrdered) replay.isStale = true;
    return use;
  }

  /** Whether JavaScript can touch the range now. */
  isReady(range: AccessRange): boolean {
    for (const use of this.#uses) if (!use.isOver && use.conflictsWith(range)) return false;
    return true;
  }

  /** The latest time of each stream's work that conflicts with the range, for JavaScript to wait for. */
  timesToAwait(range: AccessRange): Map<DriverStream, number> {
    const times = new Map<DriverStream, number>();
    for (const use of this.#uses) {
      if (use.isOver || !use.conflictsWith(range)) continue;
      times.set(use.stream, Math.max(use.lastTime, times.get(use.stream) ?? 0));
      if (use.isOpen) use.invalidate();
    }
    return times;
  }

  invalidate(): void {
    for (const use of this.#uses) use.invalidate();
  }

  /** Graphs go on using memory that is closed, and nothing else does. */
  close(owner: object): void {
    for (const use of this.#uses) if (use.owner === owner) use.readyOn = undefined;
  }

  /** Drops the uses of other streams that no longer matter, and returns whether any are left. */
  #prune(stream: DriverStream, range: AccessRange): boolean {
    const uses = this.#uses;
    let [kept, isShared] = [0, false];
    for (const use of uses) {
      const other = use.stream;
      // Whatever conflicts with a use that this write follows and covers, conflicts with this write.
      const isCovered =
        range.isWrite &&
        !stream.isManual &&
        contains(range, use) &&
        stream.clock.follows(other.clock, use.lastTime);
      const isNeedless = use.replay ? other.destroyed : isCovered || use.isOver;
      if (other !== stream && isNeedless) {
        use.invalidate();
      } else {
        uses[kept++] = use;
        isShared ||= other !== stream;
      }
    }
    if (kept < uses.length) uses.length = kept;
    return isShared;
  }

  #useFor(
    stream: DriverStream,
    owner: object,
    range: AccessRange,
    replay: Replay | undefined,
    isShared: boolean,
  ): Use {
    let [unbound, bound] = [0, 0];
    for (const use of this.#uses) {
      if (use.stream !== stream || use.isWrite !== range.isWrite) continue;
      if (!use.replay) unbound++;
      else if (use.replay === replay) bound++;
      else if (replay) continue;
      if (use.owner !== owner || !contains(use, range)) continue;
      // A wider range saves a stream with many slices from merging them again and again.
      if (contains(range, use) || (use.isMerged && !isShared)) return use;
    }
    if (bound >= mostRanges) this.#mergeOldest(stream, range.isWrite, replay);
    // A graph leaves these behind as its arguments change.
    for (; unbound >= mostRanges; unbound--) this.#mergeOldest(stream, range.isWrite, undefined);
    const use = new Use(stream, owner, range);
    if (this.#uses.length === 0) this.#uses = [use];
    else this.#uses.push(use);
    return use;
  }

  #mergeOldest(stream: DriverStream, isWrite: boolean, replay: Replay | undefined): void {
    const [first, second] = this.#uses.filter(
      (use) => use.stream === stream && use.isWrite === isWrite && use.replay === replay,
    ) as [Use, Use];
    const dropped = first.isOver && !replay ? first : second;
    this.#uses.splice(this.#uses.indexOf(dropped), 1);
    first.readyOn = dropped.readyOn = undefined;
    if (dropped === first) return;
    first.start = Math.min(first.start, second.start);
    first.end = Math.max(first.end, second.end);
    first.time = Math.max(first.time, second.time);
    first.isOpen ||= second.isOpen;
    first.isMerged = true;
  }
}

/** A use of memory that has no allocation, and that something else keeps alive. */
export function usableOf(history: History, ranges: readonly AccessRange[]): Usable {
  const uses = ranges.map(() => noUse);
  return {
    checkFor: () => undefined,
    prepareFor(stream) {
      for (let i = 0; i < uses.length; i++) {
        const last = uses[i] as Use;
        if (last.readyOn === stream) last.time = stream.clock.time;
        else uses[i] = history.add(stream, history, ranges[i] as AccessRange);
      }
    },
    retain: () => () => undefined,
  };
}
