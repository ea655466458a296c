import { quartiles, type Spread } from './statistics.js';
import { type Case, type Contender, ours, type Suite } from './suite.js';
import { judge, type Verdict } from './verdicts.js';

export interface Row extends Omit<Case, 'targets'> {
  /** By contender: nanoseconds for one call, or bytes if the unit is MiB. */
  readonly costs: Readonly<Record<string, Spread>>;
  /** By contender: our median cost over theirs. */
  readonly ratios: Readonly<Record<string, number>>;
  /** The longest stall of our event loop in a timed batch, in milliseconds. */
  readonly stall?: number | undefined;
  readonly verdicts: readonly Verdict[];
}

export interface SuiteResult {
  readonly name: string;
  readonly title: string;
  readonly contenders: readonly Pick<Contender, 'name' | 'version'>[];
  readonly rows: readonly Row[];
}

async function measureCase({ targets, ...each }: Case, all: readonly Contender[]): Promise<Row> {
  const { name, calls, warmUpBatches, timedBatches, batchesPerTurn } = each;
  const step = batchesPerTurn ?? 1;
  const turns = all
    .filter(({ cases }) => cases.includes(name))
    .map((contender) => ({ contender, samples: [] as number[] }));
  const stalls: number[] = [];
  let first: { digest: number; from: string } | undefined;
  for (let round = -Math.ceil(warmUpBatches / step); round * step < timedBatches; round++) {
    // Nobody always follows the same one, whose leavings in the caches it would meet.
    for (const { contender, samples } of round % 2 === 0 ? turns : turns.toReversed()) {
      for (let batch = batchesPerTurn ? -1 : 0; batch < step; batch++) {
        const { cost, confirmed, digest, stall } = await contender.run(name, calls);
        if (confirmed !== calls) {
          throw new Error(`${contender.name} did the work of ${confirmed} of ${calls} in ${name}`);
        }
        if (digest !== undefined) {
          first ??= { digest, from: contender.name };
          if (digest !== first.digest) {
            throw new Error(`${contender.name}'s result is not ${first.from}'s first in ${name}`);
          }
        }
        if (round < 0 || batch < 0) continue;
        samples.push(cost);
        if (stall !== undefined) stalls.push(stall);
      }
    }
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
    verdicts: judge(costs, targets ?? []),
  };
}

/**
 * Has the contenders take turns at each case. A case fails if one of them skips some work or gets
 * another result. That throws, or with `onFailure` only leaves out the row.
 */
export async function measure(
  suite: Suite,
  cases: readonly Case[],
  onFailure?: (error: unknown) => void,
): Promise<SuiteResult> {
  const starts = await Promise.allSettled(suite.start(cases));
  const contenders = starts.flatMap((each) => (each.status === 'fulfilled' && each.value) || []);
  try {
    for (const each of starts) if (each.status === 'rejected') throw each.reason;
    const rows: Row[] = [];
    for (const each of cases) {
      await measureCase(each, contenders).then((row) => rows.push(row), onFailure);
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
