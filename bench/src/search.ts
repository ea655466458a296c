// Times pathfinder's first search, each in a process of its own. It needs no GPU.
import { execFileSync } from 'node:child_process';
import { quartiles, type Spread } from './statistics.js';

export const searchRounds = 21;

export interface SearchRow {
  readonly title: string;
  readonly microseconds: Spread;
}

/** Each gives a path, which shows that something was found. */
const cases = {
  "findLibrary('nvrtc')": "findLibrary('nvrtc').path",
  'selectToolkit()': 'selectToolkit().root',
  'survey()': 'survey().toolkits[0].root',
};

function timeOnce(expression: string): number {
  const script = `
    import * as pathfinder from ${JSON.stringify(import.meta.resolve('@cuda-ts/pathfinder'))};
    const start = process.hrtime.bigint();
    const path = pathfinder.${expression};
    const elapsed = process.hrtime.bigint() - start;
    console.log(path.startsWith('/') ? Number(elapsed) / 1000 : path);`;
  const output = execFileSync(process.execPath, ['--input-type=module', '--eval', script]);
  const microseconds = Number(output.toString());
  if (!(microseconds > 0)) throw new Error(`${expression} gave ${output.toString()}`);
  return microseconds;
}

export function measureSearches(): SearchRow[] {
  const rounds = Array.from({ length: searchRounds }, () => Object.values(cases).map(timeOnce));
  return Object.keys(cases).map((title, index) => ({
    title,
    microseconds: quartiles(rounds.map((round) => round[index] ?? 0)),
  }));
}
