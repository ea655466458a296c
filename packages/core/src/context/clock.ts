// A vector clock for each stream, which tells without a driver call what work is ordered or over.

/** The most other streams that a clock remembers. To forget one costs at most a needless wait. */
const mostFollowed = 32;
const none: ReadonlyMap<Clock, number> = new Map();

/** A point in a stream's work. */
export interface Point {
  readonly clock: Clock;
  /** All the stream's work up to this time comes before it. */
  time: number;
  /** So does that of other streams, up to these times. */
  readonly followed: ReadonlyMap<Clock, number>;
}

/** Looks for failed kernels in a stream's work as it ends. */
export interface Watch {
  /** The time up to which the user's latest wait for the stream reaches. */
  awaitedTime: number;
  /** The work up to `time` has ended. Returns the time up to which it is to count as over. */
  reach(time: number): number;
  /** The stream has been destroyed. */
  close(): void;
}

export class Clock {
  /** The time of the work that is being queued. It advances only when a point is taken. */
  time = 1;
  /** The work up to this time is known to be over. */
  over = 0;
  /** Set by the first work with checks or an observer. */
  watch: Watch | undefined;
  /** It is replaced and never changed, so points can share it. */
  #followed = none;

  /**
   * The end of the work so far. If `isQueuing`, the latest work is incomplete, and is left out. To
   * write over a `spare` point makes recording an event a tenth quicker.
   */
  point(isQueuing: boolean, spare?: Point): Point {
    const time = isQueuing ? this.time - 1 : this.time++;
    if (spare?.clock !== this || spare.followed !== this.#followed) {
      return { clock: this, time, followed: this.#followed };
    }
    spare.time = time;
    return spare;
  }

  /** Whether work that is queued now comes after that of `other` at `time`. */
  follows(other: Clock, time: number): boolean {
    return time <= other.over || time <= (this.#followed.get(other) ?? 0);
  }

  /** Call when the stream has been made to wait for the point. */
  follow(point: Point): void {
    const followed = new Map<Clock, number>();
    const add = (time: number, clock: Clock): void => {
      const latest = Math.max(time, followed.get(clock) ?? 0);
      followed.delete(clock);
      if (clock !== this && latest > clock.over) followed.set(clock, latest);
    };
    this.#followed.forEach(add);
    point.followed.forEach(add);
    add(point.time, point.clock);
    for (const oldest of followed.keys()) if (followed.size > mostFollowed) followed.delete(oldest);
    this.#followed = followed;
  }
}

function endUpTo(time: number, clock: Clock): void {
  if (time <= clock.over) return;
  clock.over = clock.watch ? Math.max(clock.over, clock.watch.reach(time)) : time;
}

/** Call when the GPU is known to have reached the point. */
export function reach(point: Point | undefined): void {
  if (!point) return;
  endUpTo(point.time, point.clock);
  if (point.followed !== none) point.followed.forEach(endUpTo);
}
