// The failures that kernels have reported through `cuda_ts::checks`, and which waits reject with them.
import { withCode } from '../common/errors.js';
import type { Clock, Point } from './clock.js';
import type { Context } from './context.js';

/** What a kernel has reported. */
export interface Report {
  readonly code: string;
  readonly message: string;
}

/** A report of a stream's work at some time, which no wait of that stream has taken yet. */
interface Failure {
  readonly clock: Clock;
  readonly time: number;
  readonly report: Report;
  /** Those whose waits have rejected with it, and only depend on that work. */
  seenBy?: WeakSet<object>;
  isWarnedOf?: boolean;
}

/** A stream. */
interface Waited {
  readonly context: Context;
  readonly clock: Clock;
}

/** Of a stream that is not waited for. Further ones replace the latest. */
const mostFailures = 64;
const mostClosedStreams = 16;

let isChecking = false;
/** Those of each stream are in the order of their times. */
const failures = new Set<Failure>();
/** In the order in which they began. */
const waits = new Set<CheckedWait>();
/** Those that are kept for a failure that nobody has seen, oldest first, with how to destroy each. */
const closedStreams = new Map<Clock, () => void>();
/** Reads the record of launches that others have captured, which may run on any stream. */
const capturedReports = new Map<Context, () => Report | undefined>();

/** Until this is called, waits skip all that is here. */
export function startChecking(): void {
  isChecking = true;
}

export function checkAtEveryWait(context: Context, takeReport: () => Report | undefined): void {
  capturedReports.set(context, takeReport);
}

function firstWait(isWanted: (wait: CheckedWait) => boolean): CheckedWait | undefined {
  for (const wait of waits) if (isWanted(wait)) return wait;
  return undefined;
}

export function addFailure(clock: Clock, time: number, report: Report): void {
  const earlier = [...failures].filter((each) => each.clock === clock);
  const latest = earlier.length >= mostFailures ? earlier.at(-1) : undefined;
  if (latest && !firstWait((wait) => wait.owns(latest))) failures.delete(latest);
  failures.add({ clock, time, report });
}

/** Infinity if the stream has none. */
export function firstFailureTime(clock: Clock): number {
  for (const failure of failures) if (failure.clock === clock) return failure.time;
  return Infinity;
}

/** Warns of their failures that no wait is left for, and lets go of what is no longer needed. */
export function reviewClosedStreams(): void {
  for (const failure of failures) {
    const isDestroyed = failure.clock.over === Infinity;
    if (!isDestroyed && !closedStreams.has(failure.clock)) continue;
    if (firstWait((wait) => wait.follows(failure))) continue;
    if (isDestroyed) failures.delete(failure);
    if (failure.seenBy || failure.isWarnedOf) continue;
    failure.isWarnedOf = true;
    const { code, message } = failure.report;
    const warning = `A kernel failed, and its stream was closed with no wait for it: ${message}`;
    process.emitWarning(warning, { type: 'CudaWarning', code });
  }
  for (const [clock, destroy] of closedStreams) {
    const isUnseen = [...failures].some((each) => each.clock === clock && !each.seenBy);
    if (isUnseen && closedStreams.size <= mostClosedStreams) continue;
    closedStreams.delete(clock);
    destroy();
  }
}

/** For a closed stream whose work is over. Until it is destroyed, a wait that uses its results rejects. */
export function destroyOnceSeen(clock: Clock, destroy: () => void): void {
  if (failures.size === 0) return destroy();
  closedStreams.set(clock, destroy);
  reviewClosedStreams();
}

/**
 * One wait of the user's. The first wait of a stream that follows a failure owns it, and takes it
 * away. Any other wait that follows it rejects too, but once for each `observer`.
 */
export class CheckedWait {
  /** Failures that it follows, and that their owners have taken since it began. */
  readonly #inherited: Failure[] = [];

  /** Undefined unless a kernel with checks has been launched. Call it once the wait has begun. */
  static ofStreams(
    context: Context,
    observer: object,
    streams: readonly Waited[],
  ): CheckedWait | undefined {
    if (!isChecking) return undefined;
    // The wait has just taken the latest point of each.
    const points = streams.map(({ clock }) => clock.point(true));
    for (const { clock, time } of points) if (clock.watch) clock.watch.awaitedTime = time;
    return new CheckedWait(context, observer, points, true);
  }

  /** The same for a wait that owns no failure, such as an event's. */
  static behind(
    context: Context,
    observer: object,
    points: () => readonly Point[],
  ): CheckedWait | undefined {
    return isChecking ? new CheckedWait(context, observer, points(), false) : undefined;
  }

  private constructor(
    private readonly context: Context,
    private readonly observer: object,
    private readonly points: readonly Point[],
    private readonly isOfStreams: boolean,
  ) {
    waits.add(this);
  }

  /** Whether it waits for the failed work. */
  follows({ clock, time }: Failure): boolean {
    return this.points.some(
      (point) => time <= (point.clock === clock ? point.time : (point.followed.get(clock) ?? 0)),
    );
  }

  /** Whether it would take the failure, if no earlier wait did. */
  owns({ clock, time }: Failure): boolean {
    return this.isOfStreams && this.points.some((at) => at.clock === clock && time <= at.time);
  }

  /** Call once its points have been reached. It throws the first failure. */
  finish(): void {
    const found = failures.size + this.#inherited.length > 0 ? this.#take() : undefined;
    const report = found ?? capturedReports.get(this.context)?.();
    this.end();
    if (report) throw withCode(report.code, new RangeError(report.message));
  }

  /** Without {@link finish}, this leaves its failures to the next wait. It may be called again. */
  end(): void {
    if (waits.delete(this) && failures.size + closedStreams.size > 0) reviewClosedStreams();
  }

  /** Finishes or ends with the promise of the wait itself. */
  async after<T>(pending: Promise<T>): Promise<T> {
    try {
      const result = await pending;
      this.finish();
      return result;
    } finally {
      this.end();
    }
  }

  #take(): Report | undefined {
    let first: Report | undefined;
    for (const failure of [...this.#inherited, ...failures]) {
      if (this.owns(failure)) {
        if (firstWait((wait) => wait.owns(failure)) !== this) continue;
        failures.delete(failure);
        for (const wait of waits) {
          if (wait.follows(failure) && !wait.owns(failure)) wait.#inherited.push(failure);
        }
      } else if (this.follows(failure) && !failure.seenBy?.has(this.observer)) {
        (failure.seenBy ??= new WeakSet()).add(this.observer);
      } else {
        continue;
      }
      first ??= failure.report;
    }
    return first;
  }
}

/** For a wait of the user's that has just begun on a stream. */
export function checkedWaitOf(stream: Waited): CheckedWait | undefined {
  return isChecking ? CheckedWait.ofStreams(stream.context, stream, [stream]) : undefined;
}

/** Has such a wait reject if a kernel before it has failed. */
export function unlessFailed<T>(stream: Waited, pending: Promise<T>): Promise<T> {
  return checkedWaitOf(stream)?.after(pending) ?? pending;
}

/** The same for a blocking wait, which has just ended. */
export function throwIfFailed(stream: Waited): void {
  checkedWaitOf(stream)?.finish();
}
