import { agree } from './agreement.js';
import { quartiles, type Spread } from './statistics.js';
import { type Batch, type Case, type Contender, ours, type Suite } from './suite.js';
import { judge, type Verdict } from './verdicts.js';

export interface Row extends Omit<Case, 'targets'> {
  /** By contender: nanoseconds for one call, or bytes if the unit is MiB. */
  readonly costs: Readonly<Record<string, Spread>>;
  /** By contender: our median cost over theirs. */
  readonly ratios: Readonly<Record<string, number>>;
  /** The longest stall of our event loop in a timed batch, in milliseconds. */
  readonly stall?: number | undefined;
  /** The contenders that have the case, and could not do it. */
  readonly failed: readonly string[];
  readonly verdicts: readonly Verdict[];
}

export interface SuiteResult {
  readonly name: string;
  readonly title: string;
  readonly contenders: readonly Pick<Contender, 'name' | 'version'>[];
  readonly rows: readonly Row[];
}

type OnFailure = (error: unknown) => void;

async function runBatch(contender: Contender, name: string, calls: number): Promise<Batch> {
  const batch = await contender.run(name, calls);
  if (batch.confirmed === calls) return batch;
  throw new Error(`${contender.name} did the work of ${batch.confirmed} of ${calls} in ${name}`);
}

async function measureCase(
  { targets, ...each }: Case,
  all: readonly Contender[],
  onFailure?: OnFailure,
): Promise<Row> {
  const { name, calls, warmUpBatches, timedBatches, batchesPerTurn } = each;
  const step = batchesPerTurn ?? 1;
  let turns = all.flatMap((contender) => {
    const own = [name, each.variantOf].find((one) => one && contender.cases.includes(one));
    return own ? [{ contender, own, samples: [] as number[] }] : [];
  });
  const stalls: number[] = [];
  const failed: string[] = [];
  let first: { batch: Batch; from: string } | undefined;
  for (let round = -Math.ceil(warmUpBatches / step); round * step < timedBatches; round++) {
    // Nobody always follows the same one, whose leavings in the caches it would meet.
    for (const { contender, own, samples } of round % 2 === 0 ? turns : turns.toReversed()) {
      for (let i = batchesPerTurn ? -1 : 0; i < step; i++) {
        const batch = await runBatch(contender, own, calls).catch((error: unknown) => {
          if (!onFailure || contender.name === ours) throw error;
          onFailure(error);
        });
        if (!batch) {
          failed.push(contender.name);
          break;
        }
        if (batch.digest !== undefined || batch.sketch) {
          first ??= { batch, from: contender.name };
          if (!agree(first.batch, batch)) {
            throw new Error(`${contender.name}'s result is not ${first.from}'s first in ${name}`);
          }
        }
        if (round < 0 || i < 0) continue;
        samples.push(batch.cost);
        if (batch.stall !== undefined) stalls.push(batch.stall);
      }
    }
    turns = turns.filter(({ contender }) => !failed.includes(contender.name));
  }
  const spreads = turns.map((turn) => [turn.contender.name, quartiles(turn.samples)] as const);
  const costs = Object.fromEntries(spreads);
  const own = costs[ours]?.median ?? Number.NaN;
  const others = spreads.filter(([contender]) => contender !== ours);
  return {
    ...each,
    costs,
    ratios: Object.fromEntries(others.map(([contender, { median }]) => [contender, own / median])),
    stall: stalls.length > 0 ? Math.max(...stalls) : undefined,
    failed,
    verdicts: judge(costs, targets ?? []),
  };
}

/**
 * Has the contenders take turns at each case. A case fails if one of them skips some work or gets
 * another result. That throws, or with `onFailure` only leaves out the row, or only the figure of
 * another library that could not do the work.
 */
export async function measure(
  suite: Suite,
  cases: readonly Case[],
  onFailure?: OnFailure,
): Promise<SuiteResult> {
  const starts = await Promise.allSettled(suite.start(cases));
  const contenders = starts.flatMap((each) => (each.status === 'fulfilled' && each.value) || []);
  try {
    for (const each of starts) if (each.status === 'rejected') throw each.reason;
    const rows: Row[] = [];
    for (const each of cases) {
      await measureCase(each, contenders, onFailure).then((row) => rows.push(row), onFailure);
    }
    return {
      name: suite.name,
      title: suite.title,
      contenders: contenders.map(({ name, version }) => ({ name, version })),
      rows,
    };
  } finally {
    await Promise.all(contenders.map((contender) => contender.close()));
  }
}
