// Writes a run's JSON into docs/performance.md, and draws its chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { chart } from './harness/chart.js';
import { benchPath } from './harness/processes.js';
import { describeMachine, type Results, suiteTable } from './harness/report.js';

export function publish(file: string): void {
  const results = JSON.parse(readFileSync(file, 'utf8')) as Results;
  const parts = new Map(results.suites.map((suite) => [suite.name, suiteTable(suite)]));
  parts.set('machine', `${describeMachine(results)}.`);
  const page = benchPath('../docs/performance.md');
  const text = readFileSync(page, 'utf8').replaceAll(
    /<!-- (\w+) -->.*?<!-- end -->/gs,
    (_, name: string) => {
      if (!parts.has(name))
        throw new Error(`${file} has no ${name}. The page shows one whole run.`);
      return `<!-- ${name} -->\n\n${parts.get(name)}\n\n<!-- end -->`;
    },
  );
  writeFileSync(page, text);
  writeFileSync(benchPath('../docs/performance.svg'), chart(results));
}
