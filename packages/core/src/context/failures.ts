// The failures that kernels and libraries' observers have reported, and which waits reject with them.
import { untilSettled } from '../common/abort.js';
import { withCode } from '../common/errors.js';
import type { RefCount } from '../common/ref-count.js';
import { perform, runSync, runToEnd, type Steps } from '../common/steps.js';
import type { Clock, Point } from './clock.js';
import type { Context } from './context.js';
import { pollUntil } from './polling.js';

/** What a kernel or an observer has reported. */
export interface Report {
  readonly code: string;
  readonly message: string;
  /** An observer's error, which can be known before the work is over. Waits reject with it at once. */
  readonly observed?: {
    readonly error: unknown;
    readonly observer: { readonly isHandled?: boolean };
  };
}

/** A report of a stream's work at some time, which no wait of that stream has taken yet. */
interface Failure {
  readonly clock: Clock;
  readonly time: number;
  readonly report: Report;
  /** The streams, events and arrays that only depend on that work, and whose waits have rejected. */
  seenBy?: WeakSet<object>;
  isWarnedOf?: boolean;
}

/** A stream. */
interface Waited {
  readonly context: Context;
  readonly clock: Clock;
}

interface BlockedOn extends Waited, RefCount {
  readonly enqueueDepth: number;
  isIdle(): boolean;
}

/** Of a stream that is not waited for. Further ones replace the latest. */
const mostFailures = 64;
const mostClosedStreams = 16;

let isChecking = false;
let isObserving = false;
const failures = new Set<Failure>();
/** In the order in which they began. */
const waits = new Set<CheckedWait>();
/** Those that are kept for a failure that nobody has seen, oldest first, with how to destroy each. */
const closedStreams = new Map<Clock, () => void>();
/** For work that others have captured, which may run on any stream. */
const capturedReports = new Map<() => Report | undefined, Context>();

/** Until this is called, waits skip all that is here. */
export function startChecking(): void {
  isChecking = true;
}

/** Until this is called, no wait ends before its work does. */
export function startObserving(): void {
  isChecking = isObserving = true;
}

/** Returns a function that stops it. */
export function checkAtEveryWait(
  context: Context,
  takeReport: () => Report | undefined,
): () => void {
  capturedReports.set(takeReport, context);
  return () => void capturedReports.delete(takeReport);
}

function takeCapturedReport(context: Context): Report | undefined {
  let first: Report | undefined;
  for (const [takeReport, its] of capturedReports) if (its === context) first ??= takeReport();
  return first;
}

const isHandled = ({ report }: Failure): boolean => report.observed?.observer.isHandled === true;

function errorOf({ code, message, observed }: Report): unknown {
  return observed ? observed.error : withCode(code, new RangeError(message));
}

/** Later, since a failure is mostly found in the middle of ending a wait. */
function interruptWaits(): void {
  queueMicrotask(() => waits.forEach((wait) => wait.interrupt?.()));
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
  if (report.observed) interruptWaits();
}

/** Infinity if the stream has none. */
export function firstFailureTime(clock: Clock): number {
  let first = Infinity;
  for (const failure of failures)
    if (failure.clock === clock) first = Math.min(first, failure.time);
  return first;
}

/** Warns of their failures that no wait is left for, and lets go of what is no longer needed. */
export function reviewClosedStreams(): void {
  for (const failure of failures) {
    const isDestroyed = failure.clock.over === Infinity;
    if (!isDestroyed && !closedStreams.has(failure.clock)) continue;
    if (firstWait((wait) => wait.follows(failure))) continue;
    if (isDestroyed) failures.delete(failure);
    if (failure.seenBy || failure.isWarnedOf || isHandled(failure)) continue;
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
 * away. Any other wait that follows it rejects too, but once for each `waiter`.
 */
export class CheckedWait {
  /** Failures that it follows, and that their owners have taken since it began. */
  readonly #inherited: Failure[] = [];
  /** Set by {@link race}. It rejects the wait if that follows an observer's failure. */
  interrupt: (() => void) | undefined;

  /** Undefined unless work with checks or an observer has been queued. Call it once the wait has begun. */
  static ofStreams(
    context: Context,
    waiter: object,
    streams: readonly Waited[],
  ): CheckedWait | undefined {
    if (!isChecking) return undefined;
    // The wait has just taken the latest point of each.
    const points = streams.map(({ clock }) => clock.point(true));
    for (const { clock, time } of points) if (clock.watch) clock.watch.awaitedTime = time;
    return new CheckedWait(context, waiter, points, true);
  }

  /** The same for a wait that owns no failure, such as an event's. */
  static behind(
    context: Context,
    waiter: object,
    points: () => readonly Point[],
  ): CheckedWait | undefined {
    return isChecking ? new CheckedWait(context, waiter, points(), false) : undefined;
  }

  private constructor(
    private readonly context: Context,
    private readonly waiter: object,
    private readonly points: readonly Point[],
    private readonly isOfStreams: boolean,
  ) {
    for (const failure of failures) {
      if (!isHandled(failure)) continue;
      failures.delete(failure);
      this.#passOn(failure);
    }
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
    const report = found ?? takeCapturedReport(this.context);
    this.end();
    if (report) throw errorOf(report);
  }

  /** Without {@link finish}, this leaves its failures to the next wait. It may be called again. */
  end(): void {
    if (waits.delete(this) && failures.size + closedStreams.size > 0) reviewClosedStreams();
  }

  /** The promise of the wait itself, but it rejects as soon as an observer reports a failure. */
  race<T>(pending: Promise<T>): Promise<T> {
    if (!isObserving) return pending;
    return new Promise((resolve, reject) => {
      pending.then(resolve, reject);
      this.interrupt = () => {
        const report = this.#takeEarly();
        if (!report) return;
        this.end();
        reject(errorOf(report));
      };
      if (failures.size > 0) interruptWaits();
    });
  }

  /** The blocking version of {@link race}. Call it just before the wait itself. */
  poll(isOver: () => boolean): void {
    pollUntil(isOver, () => {
      const report = this.#takeEarly();
      if (report) throw errorOf(report);
    });
  }

  /** {@link race} or {@link poll}, for the steps of a wait. */
  *during(steps: Steps<unknown>, isOver: () => boolean): Steps<void> {
    yield* perform({
      block: () => {
        this.poll(isOver);
        return runSync(steps);
      },
      start: (signal) => this.race(runToEnd(steps, signal)),
    });
  }

  /** Finishes or ends with the promise of the wait itself. */
  async after<T>(pending: Promise<T>): Promise<T> {
    try {
      const result = await this.race(pending);
      this.finish();
      return result;
    } finally {
      this.end();
    }
  }

  /** The blocking version of {@link after}. An observer's code runs in it, and may close what is `awaited`. */
  block(awaited: RefCount, wait: () => void, isOver: () => boolean): void {
    const release = awaited.retain();
    try {
      this.poll(isOver);
      wait();
      this.finish();
    } finally {
      this.end();
      release();
    }
  }

  /** Only an observer's failure ends a wait before its work. */
  #takeEarly(): Report | undefined {
    const known = [...this.#inherited, ...failures];
    return known.some((each) => each.report.observed && this.follows(each))
      ? this.#take()
      : undefined;
  }

  /** Gives a failure to the other waits that are to reject with it. An observer's goes to all that have begun. */
  #passOn(failure: Failure): void {
    for (const wait of waits) {
      if (wait === this || !wait.follows(failure)) continue;
      if (failure.report.observed || !wait.owns(failure)) wait.#inherited.push(failure);
    }
  }

  #take(): Report | undefined {
    let first = this.#inherited.find(({ report }) => report.observed)?.report;
    for (const failure of [...this.#inherited, ...failures]) {
      const { observed } = failure.report;
      if (this.owns(failure)) {
        if (!observed && firstWait((wait) => wait.owns(failure)) !== this) continue;
        if (failures.delete(failure)) this.#passOn(failure);
      } else if (this.follows(failure) && !failure.seenBy?.has(this.waiter)) {
        (failure.seenBy ??= new WeakSet()).add(this.waiter);
        if (observed && failures.has(failure)) this.#passOn(failure);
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

/** The same for a transfer, which must not go on to write the user's memory once it has rejected. */
export function stopIfFailed<T>(
  stream: Waited,
  signal: AbortSignal | undefined,
  start: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (!isObserving) return unlessFailed(stream, start(signal));
  const stop = new AbortController();
  const pending = untilSettled(start(stop.signal), signal, () => stop.abort(signal?.reason));
  return unlessFailed(stream, pending).catch((error: unknown) => {
    stop.abort(error);
    throw error;
  });
}

/** The same for a `wait` that blocks until the stream's work so far is over. */
export function blockUnlessFailed(stream: BlockedOn, wait: () => void): void {
  if (!isChecking) return wait();
  stream.clock.point(stream.enqueueDepth > 0);
  checkedWaitOf(stream)?.block(stream, wait, () => stream.isIdle());
}

/** The same for one that has just ended. An observer's code may have run in it, so its work must be over before. */
export function throwIfFailed(stream: Waited): void {
  checkedWaitOf(stream)?.finish();
}
