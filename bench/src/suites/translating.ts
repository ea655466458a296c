// From a function to CUDA C++, which is the part of `kernel()` that runs on the event loop.
import { execFileSync } from 'node:child_process';
import { type Problem, problems } from '../contenders/six-kernels.js';
import { type Batch, ours, type Suite } from '../harness/suite.js';
import { nodeModule, printedBy, succeeded } from '../harness/whole-process.js';

/** An aborted compile ends at once, after the translation. */
const options = { arch: 'sm_90', signal: AbortSignal.abort() };

export async function translateOnce({ compile }: Problem): Promise<Batch> {
  const start = process.hrtime.bigint();
  const compiling = compile(options);
  const cost = Number(process.hrtime.bigint() - start);
  const reason = await compiling.catch((error: unknown) => error);
  return { cost, confirmed: Number(reason === options.signal.reason) };
}

/** V8 first has to compile the parser and the translator. */
function translateInNewProcess(): Batch {
  const script = `
    import { problems } from ${JSON.stringify(import.meta.resolve('../contenders/six-kernels.js'))};
    import { translateOnce } from ${JSON.stringify(import.meta.url)};
    console.log(JSON.stringify(await translateOnce(problems.saxpy)));`;
  const args = ['--input-type=module', '--eval', script];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })) as Batch;
}

/** The import loads the parser and core's compiler, which the case above therefore leaves out. */
const importAndTranslate = nodeModule(`
  const start = process.hrtime.bigint();
  const { kernel } = await import('@cuda-ts/kernel');
  const signal = AbortSignal.abort();
  const compiling = kernel(['float32', 'const float32[]', 'float32[]'], (gpu, a, x, y) => {
    const i = gpu.index;
    if (i < x.length) y[i] += a * x[i];
  }, { arch: 'sm_90', signal });
  const cost = process.hrtime.bigint() - start;
  if ((await compiling.catch((error) => error)) === signal.reason) process.exitCode = ${succeeded};
  console.log(String(cost));`);

const runs = new Map<string, { title: string; run: () => Promise<Batch> }>([
  ...Object.entries(problems).map(
    ([name, each]) =>
      [`${name}Translation`, { title: `\`${name}\``, run: () => translateOnce(each) }] as const,
  ),
  [
    'firstTranslation',
    {
      title: '`saxpy`, as the first in a process',
      run: () => Promise.resolve(translateInNewProcess()),
    },
  ],
  [
    'importAndTranslation',
    {
      title: 'The same, with the import',
      run: () => Promise.resolve(printedBy(importAndTranslate)),
    },
  ],
]);

export const translating: Suite = {
  name: 'translating',
  title: 'Translating TypeScript',
  needsGpu: false,
  cases: Array.from(runs, ([name, { title }]) => ({
    name,
    title,
    unit: 'ms',
    calls: 1,
    warmUpBatches: 5,
    timedBatches: 11,
  })),
  start() {
    const run = (name: string): Promise<Batch> => runs.get(name)?.run() as Promise<Batch>;
    const close = (): Promise<void> => Promise.resolve();
    return [
      Promise.resolve({ name: ours, version: undefined, cases: [...runs.keys()], run, close }),
    ];
  },
};
