import { setImmediate } from 'node:timers/promises';
import { type CUevent, cuEventQuery } from '@cuda-ts/bindings/driver';
import { watchEvent } from '@cuda-ts/bindings/support';
import type { Context } from './context.js';

/** About twice what a hand-over to the watching thread and back costs. */
const spinMilliseconds = 0.05;
/** Waits that end at once resume as microtasks, so a loop of them would starve the event loop. */
const turnMilliseconds = 1;

let turn: { readonly start: number; readonly end: Promise<void>; spent: boolean } | undefined;

async function endTurn(): Promise<void> {
  await setImmediate();
  turn = undefined;
}

/**
 * Asks `isOver` for a moment, and then falls back on `watch`. Either way the event loop gets a turn
 * at least every millisecond or so.
 */
export async function spinOrWatch(
  context: Context,
  isOver: () => boolean,
  watch: () => Promise<void>,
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
    await context.settle(watch());
  } else if (current.spent) {
    await current.end;
    signal?.throwIfAborted();
  }
}

/** The event must not be recorded again or destroyed until the promise settles or is aborted. */
export function waitForEvent(
  context: Context,
  event: CUevent,
  signal: AbortSignal | undefined,
): Promise<void> {
  // A lane of its own, because these waits need not begin in the order of their events.
  const watch = (): Promise<void> => watchEvent(context.handle, event, event, signal);
  return spinOrWatch(context, () => cuEventQuery(event), watch, signal);
}
