// A Node contender's side of harness/processes.ts.
import { createInterface } from 'node:readline';
import type { Batch } from '../harness/suite.js';

export type Cases = Record<string, (calls: number) => Batch | Promise<Batch>>;

/** Times `work`, which makes all the calls, and then asks `confirm` how many did their job. */
export function timed(
  work: (calls: number) => unknown,
  confirm: (calls: number) => number | Promise<number>,
): Cases[string] {
  return async (calls) => {
    const start = performance.now();
    const pending = work(calls);
    if (pending instanceof Promise) await pending;
    const cost = ((performance.now() - start) * 1e6) / calls;
    return { cost, confirmed: await confirm(calls) };
  };
}

export async function serve(cases: Cases, version?: string): Promise<void> {
  console.log(JSON.stringify({ version, cases: Object.keys(cases) }));
  for await (const line of createInterface(process.stdin)) {
    const [name = '', calls] = line.split(' ');
    try {
      console.log(JSON.stringify(await cases[name]?.(Number(calls))));
    } catch (error) {
      // Only this case fails.
      console.error(error);
      console.log(JSON.stringify({ cost: 0, confirmed: 0 }));
    }
  }
}
