// Pathfinder's first search, each in a process of its own.
import { execFileSync } from 'node:child_process';
import { type Batch, localContender, ours, type Suite } from '../harness/suite.js';

/** Each expression gives a path, which shows that something was found. */
const searches = {
  findLibrary: ["findLibrary('nvrtc')", '.path'],
  selectToolkit: ['selectToolkit()', '.root'],
  survey: ['survey()', '.toolkits[0].root'],
} as const;

function searchOnce(expression: string): Batch {
  const script = `
    import * as pathfinder from ${JSON.stringify(import.meta.resolve('@cuda-ts/pathfinder'))};
    const start = process.hrtime.bigint();
    const path = pathfinder.${expression};
    const cost = Number(process.hrtime.bigint() - start);
    console.log(JSON.stringify({ cost, confirmed: Number(path.startsWith('/')) }));`;
  const args = ['--input-type=module', '--eval', script];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })) as Batch;
}

export const searching: Suite = {
  name: 'searching',
  title: 'Finding CUDA',
  needsGpu: false,
  cases: Object.entries(searches).map(([name, [call]]) => ({
    name,
    title: `\`${call}\``,
    unit: 'ms',
    calls: 1,
    warmUpBatches: 1,
    timedBatches: 21,
  })),
  start() {
    const cases = Object.entries(searches).map(
      ([name, parts]) => [name, () => searchOnce(parts.join(''))] as const,
    );
    return [Promise.resolve(localContender(ours, Object.fromEntries(cases)))];
  },
};
