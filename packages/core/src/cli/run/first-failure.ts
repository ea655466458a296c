import { readFileSync } from 'node:fs';
import type { Rank } from './rank.js';

/** Linux's PF_EXITING. */
const exitingFlag = 4;

function isExitingOrGone({ pid }: Rank): boolean {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The program's name comes in brackets, and may itself have spaces and brackets.
    const flags = stat.slice(stat.lastIndexOf(')') + 2).split(' ')[6];
    return (Number(flags) & exitingFlag) !== 0;
  } catch {
    return true;
  }
}

/**
 * Which rank failed first. Call it as soon as one is `seen` to fail, before signalling the rest.
 *
 * A killed rank's sockets close before its exit is reported, and Node reports exits that come
 * together in the order of starting. So a rank that only lost its peer may be seen first, and one
 * that is already dying of a signal is taken to be the cause.
 */
export async function firstFailure(seen: Rank, ranks: readonly Rank[]): Promise<Rank> {
  for (const rank of [seen, ...ranks.filter(isExitingOrGone)]) {
    if ((await rank.exited).signal) return rank;
  }
  return seen;
}
