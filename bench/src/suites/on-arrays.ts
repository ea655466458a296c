// What the suites `compute` and `math` have in common.
import { bestPeer, type Case, type Contender, type Target } from '../harness/suite.js';

export type Batches = Pick<
  Case,
  'unit' | 'calls' | 'warmUpBatches' | 'timedBatches' | 'batchesPerTurn'
>;

/** Few enough calls to fit the driver's queue. */
export const queued = {
  unit: 'ns',
  calls: 100,
  warmUpBatches: 150,
  timedBatches: 60,
  batchesPerTurn: 5,
} as const;

export const nearBest = (times: number): Target[] => [{ of: bestPeer, times }];

/** Each case's first call may compile, so all contenders make theirs at the same time. */
export async function warmed(
  starting: Promise<Contender | undefined>,
): Promise<Contender | undefined> {
  const contender = await starting;
  // A failure is reported when its case is measured.
  for (const name of contender?.cases ?? []) await contender?.run(name, 1).catch(() => {});
  return contender;
}
