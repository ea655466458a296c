// Every wait is for an event. Those that begin in one run of JavaScript are polled together when it
// ends, so the GPU works on all of them at once. What is not over soon goes to a thread of ours.
import type { Recorded } from '@cuda-ts/bindings/support';
import { Fifo } from '../common/fifo.js';
import { setImmediate } from '../common/timers.js';
import type { Context } from './context.js';
import { isDoneWithin, watch } from './events.js';

/** About twice what a hand-over to the watching thread and back costs. */
const spinMilliseconds = 0.05;
/** Waits resume as microtasks, so a loop of them would starve the event loop. */
const turnMilliseconds = 1;
/** Between looks at the clock. Each resumes code that may take some microseconds. */
const mostToSettle = 32;

/** Exactly one of the two is called, when the wait ends. */
export interface WaitHandler<T> {
  /** Gives the wait's result. */
  onDone(): T;
  /** The wait has failed or was aborted, and the work may still be going on. */
  onFailure(): void;
}

interface Wait {
  readonly context: Context;
  readonly recorded: Recorded;
  readonly group: object | undefined;
  readonly signal: AbortSignal | undefined;
  readonly handler: WaitHandler<unknown>;
  readonly resolve: (result: unknown) => void;
  readonly reject: (reason: unknown) => void;
  /** When it goes to the watching thread, counted from its first poll. */
  deadline: number;
  failure: { readonly error: unknown } | undefined;
}

const resolved = Promise.resolve();
let polled: Wait[] = [];
const over = new Fifo<Wait>();
let isScheduled = false;
/** When waits first ran in this turn of the event loop. */
let turnStart: number | undefined;
let awaitsTurn = false;
let blocker: Promise<void> | undefined;

/** Has every wait last until `work` is over, so that a loop of waits cannot outrun it. */
export function holdWaitsFor(work: () => Promise<void>): void {
  blocker ??= work().finally(() => (blocker = undefined));
}

function fail(wait: Wait, error: unknown): void {
  wait.failure = {
    error:
      wait.signal?.aborted && error === wait.signal.reason ? error : wait.context.interpret(error),
  };
}

/** A failure or an abort ends a wait too. */
function isOver(wait: Wait, milliseconds = 0): boolean {
  try {
    wait.signal?.throwIfAborted();
    return isDoneWithin(wait.context, wait.recorded.event, milliseconds);
  } catch (error) {
    fail(wait, error);
    return true;
  }
}

function settle(wait: Wait): void {
  const { signal, handler } = wait;
  const failure =
    wait.failure ?? (signal?.aborted ? { error: signal.reason as unknown } : undefined);
  try {
    if (!failure) return wait.resolve(handler.onDone());
    wait.reject(failure.error);
    handler.onFailure();
  } catch (error) {
    wait.reject(error);
  }
}

/** Removes the waits of one group that are over. A query is slow, so this searches by halves. */
function advance(group: Wait[]): void {
  let [done, most] = [0, group.length];
  for (let asks = 0; done < most; asks++) {
    // Usually all are over, or none.
    const asked = asks === 0 ? most - 1 : asks === 1 ? 0 : (done + most) >> 1;
    const wait = group[asked] as Wait;
    if (!isOver(wait)) {
      most = asked;
    } else if (wait.failure) {
      // That tells nothing of those before it.
      over.push(wait);
      group.splice(asked, 1);
      most--;
    } else {
      done = asked + 1;
    }
  }
  for (const wait of group.splice(0, done)) over.push(wait);
}

async function handOver(wait: Wait): Promise<void> {
  try {
    await watch(wait.context, wait.recorded, wait.signal);
  } catch (error) {
    fail(wait, error);
  }
  over.push(wait);
  schedule();
}

/** Polls until one of them is over, or until it is time to hand them over. */
function pollAll(start: number): void {
  const groups = new Map<object, Wait[]>();
  for (const wait of polled) {
    wait.deadline = Math.min(wait.deadline, start + spinMilliseconds);
    const key = wait.group ?? wait;
    if (!groups.get(key)?.push(wait)) groups.set(key, [wait]);
  }
  const { deadline } = polled.at(-1) as Wait;
  let now: number;
  do {
    for (const group of groups.values()) advance(group);
    now = performance.now();
  } while (over.size === 0 && now < deadline);
  polled = [];
  for (const wait of [...groups.values()].flat()) {
    if (now < wait.deadline) polled.push(wait);
    else void handOver(wait);
  }
}

function endTurn(): void {
  turnStart = undefined;
  if (!awaitsTurn) return;
  awaitsTurn = false;
  void resolved.then(poll);
}

function poll(): void {
  if (blocker) return void blocker.then(poll, poll);
  const now = performance.now();
  if (turnStart === undefined) {
    turnStart = now;
    setImmediate(endTurn);
  } else if (now - turnStart > turnMilliseconds) {
    awaitsTurn = true;
    return;
  }
  if (over.size === 0 && polled.length === 1) {
    // All that follows the spin adds to the latency, and so there is as little as can be.
    const wait = polled.pop() as Wait;
    isScheduled = false;
    if (isOver(wait, spinMilliseconds)) settle(wait);
    else void handOver(wait);
    return;
  }
  if (over.size === 0) pollAll(now);
  for (let left = Math.min(over.size, mostToSettle); left > 0; left--) settle(over.shift() as Wait);
  isScheduled = false;
  if (over.size + polled.length > 0) schedule();
}

function schedule(): void {
  if (!isScheduled) void resolved.then(poll);
  isScheduled = true;
}

const nothing: WaitHandler<void> = { onDone: () => undefined, onFailure: () => undefined };

/**
 * The event must not be recorded again or destroyed until the wait has ended. Waits that name the
 * same `group` must begin in the order in which their events are reached.
 */
export function waitForEvent<T = void>(
  context: Context,
  recorded: Recorded,
  signal: AbortSignal | undefined,
  handler = nothing as WaitHandler<T>,
  group?: object,
): Promise<T> {
  return new Promise<unknown>((resolve, reject) => {
    const deadline = Infinity;
    polled.push({
      context,
      recorded,
      group,
      signal,
      handler,
      resolve,
      reject,
      deadline,
      failure: undefined,
    });
    schedule();
  }) as Promise<T>;
}
