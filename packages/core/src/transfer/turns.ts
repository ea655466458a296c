// Keeps the CPU's part of transfers from holding up the event loop.
import { perform, type Steps } from '../common/steps.js';
import { nextTurn } from '../common/timers.js';

/** How long all transfers together may go on starting work before the event loop has a turn. */
const turnMilliseconds = 1;

let turn: { readonly start: number; readonly end: Promise<boolean> } | undefined;

async function endTurn(): Promise<boolean> {
  await nextTurn();
  turn = undefined;
  return true;
}

/** Call before each short piece of work. It lets the event loop turn if that is due. */
export function* shareEventLoop(): Steps<void> {
  for (let waited = true; waited;) {
    const { start, end } = (turn ??= { start: performance.now(), end: endTurn() });
    if (performance.now() - start < turnMilliseconds) break;
    waited = yield* perform({ block: () => false, start: () => end });
  }
}
