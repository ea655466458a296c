import { setImmediate } from 'node:timers/promises';
import {
  CU_STREAM_PER_THREAD,
  type CUevent,
  cuEventQuery,
  cuEventRecord,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { type Recorded, watchEvent } from '@cuda-ts/bindings/support';
import { untilSettled } from '../common/abort.js';
import type { Context } from './context.js';

/** About twice what a hand-over to the watching thread and back costs. */
const spinMilliseconds = 0.05;
/** Waits that end at once resume as microtasks, so a loop of them would starve the event loop. */
const turnMilliseconds = 1;

let recordings = 0;
let turn: { readonly start: number; readonly end: Promise<void>; spent: boolean } | undefined;

let chore: Promise<void> | undefined;

/** Has every wait last until `work` is over, so that a loop of waits cannot outrun it. */
export function holdWaitsFor(work: () => Promise<void>): void {
  chore ??= work().finally(() => (chore = undefined));
}

async function endTurn(): Promise<void> {
  await setImmediate();
  turn = undefined;
}

/**
 * Asks `isOver` for a moment, and then falls back on `handOver`. Either way the event loop gets a turn
 * at least every millisecond or so.
 */
export async function spinOrWatch(
  context: Context,
  isOver: () => boolean,
  handOver: () => Promise<void>,
  signal: AbortSignal | undefined,
): Promise<void> {
  signal?.throwIfAborted();
  const now = performance.now();
  const current = (turn ??= { start: now, end: endTurn(), spent: false });
  // The wait that finds the turn spent still spins: in a loop, it is the last before the next turn.
  const deadline = current.spent ? now : now + spinMilliseconds;
  current.spent = now - current.start > turnMilliseconds;
  const over = context.run(() => {
    while (!isOver()) if (performance.now() >= deadline) return false;
    return true;
  });
  if (!over) {
    await context.settle(handOver());
  } else if (current.spent) {
    await current.end;
    signal?.throwIfAborted();
  }
  if (chore) {
    await chore;
    signal?.throwIfAborted();
  }
}

/** Records an event, and notes its place among the others. The context must be current. */
export function record(event: CUevent, stream: CUstream): Recorded {
  cuEventRecord(event, stream);
  return { event, stream, order: ++recordings };
}

/** The event must not be recorded again or destroyed until the promise settles or is aborted. */
export async function watch(
  context: Context,
  recorded: Recorded,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { event, stream, order } = recorded;
  // The watcher keeps one line for each value, so the default streams of two devices must differ.
  const line = stream > CU_STREAM_PER_THREAD ? stream : ((context.handle + stream) as CUstream);
  const { over, cancel } = watchEvent(context.handle, { event, stream: line, order });
  await untilSettled(over, signal, cancel);
  signal?.throwIfAborted();
}

export function waitForEvent(
  context: Context,
  recorded: Recorded,
  signal: AbortSignal | undefined,
): Promise<void> {
  const isOver = (): boolean => cuEventQuery(recorded.event);
  return spinOrWatch(context, isOver, () => watch(context, recorded, signal), signal);
}
