import type { Batch, Contender } from './suite.js';

/** One contender of ranks that all make the same calls. The first is measured, and all must confirm. */
export async function together(
  starting: readonly Promise<Contender | undefined>[],
): Promise<Contender | undefined> {
  const starts = await Promise.allSettled(starting);
  const ranks = starts.flatMap((each) => (each.status === 'fulfilled' && each.value) || []);
  const close = async (): Promise<void> => {
    await Promise.all(ranks.map((rank) => rank.close()));
  };
  const [first] = ranks;
  if (!first || ranks.length < starts.length) {
    await close();
    for (const each of starts) if (each.status === 'rejected') throw each.reason;
    return undefined;
  }
  return {
    ...first,
    async run(name, calls) {
      const batches = await Promise.all(ranks.map((rank) => rank.run(name, calls)));
      return batches.find(({ confirmed }) => confirmed !== calls) ?? (batches[0] as Batch);
    },
    close,
  };
}
