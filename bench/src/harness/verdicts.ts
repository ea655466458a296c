import type { Spread } from './statistics.js';
import { bestPeer, ours, peers, type Target } from './suite.js';

export interface Verdict {
  /** Such as "1.1 x C". */
  readonly target: string;
  /** Our cost in the same terms, such as "1.06 x C" or "1.004 x CuPy, a tie". */
  readonly found: string;
  readonly holds: boolean;
}

/** Two libraries that run the same kernel, or both at the memory's limit, differ by up to this. */
const tie = 0.01;

function verdictOn(target: Target, own: number, theirs: number): Verdict {
  if ('plus' in target) {
    const difference = own - theirs;
    return {
      target: `${target.of} + ${target.plus} ns`,
      found: `${target.of} ${difference < 0 ? '-' : '+'} ${Math.abs(difference).toFixed(0)} ns`,
      holds: difference <= target.plus,
    };
  }
  const ratio = own / theirs;
  const isTie = target.times === 1 && Math.abs(ratio - 1) <= tie;
  return {
    target: `${Number(target.times.toFixed(3))} x ${target.of}`,
    found: `${ratio.toFixed(3)} x ${target.of}${isTie ? ', a tie' : ''}`,
    holds: isTie || ratio <= target.times,
  };
}

/** Compares medians. A target is passed over if its contender did not take part. */
export function judge(
  costs: Readonly<Record<string, Spread>>,
  targets: readonly Target[],
): Verdict[] {
  const medianOf = (name: string): number => costs[name]?.median ?? Infinity;
  const [best] = peers.toSorted((a, b) => medianOf(a) - medianOf(b));
  const isImplied = targets.some(
    (each) => each.of === bestPeer || (each.of === best && 'times' in each && each.times <= 1),
  );
  const all = isImplied || !best ? targets : [...targets, { of: best, times: 1 }];
  return all
    .map((target) => (target.of === bestPeer && best ? { ...target, of: best } : target))
    .filter(({ of }) => of in costs)
    .map((target) => verdictOn(target, medianOf(ours), medianOf(target.of)));
}
