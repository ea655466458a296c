// From a function to CUDA C++, which is the part of `kernel()` that runs on the event loop.
import { type Problem, problems } from '../contenders/six-kernels.js';
import { type Batch, ours, type Suite } from '../harness/suite.js';

/** An aborted compile ends at once, after the translation. */
const options = { arch: 'sm_90', signal: AbortSignal.abort() };

async function translateOnce({ compile }: Problem): Promise<Batch> {
  const start = process.hrtime.bigint();
  const compiling = compile(options);
  const cost = Number(process.hrtime.bigint() - start);
  const reason = await compiling.catch((error: unknown) => error);
  return { cost, confirmed: Number(reason === options.signal.reason) };
}

export const translating: Suite = {
  name: 'translating',
  title: 'Translating TypeScript',
  needsGpu: false,
  cases: Object.keys(problems).map((name) => ({
    name: `${name}Translation`,
    title: `\`${name}\``,
    unit: 'ms',
    calls: 1,
    warmUpBatches: 1,
    timedBatches: 9,
  })),
  start() {
    const cases = new Map(
      Object.entries(problems).map(([name, each]) => [`${name}Translation`, each]),
    );
    const run = (name: string): Promise<Batch> => translateOnce(cases.get(name) as Problem);
    const close = (): Promise<void> => Promise.resolve();
    return [
      Promise.resolve({ name: ours, version: undefined, cases: [...cases.keys()], run, close }),
    ];
  },
};
