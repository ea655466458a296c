// Writes the suites of a run's JSON into docs/performance.md, and draws its chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { chart, charted } from './harness/chart.js';
import { readPart, withResults } from './harness/page.js';
import { benchPath } from './harness/processes.js';
import type { Results } from './harness/report.js';
import { suites } from './suites/index.js';

export function publish(file: string): void {
  const results = JSON.parse(readFileSync(file, 'utf8')) as Results;
  for (const { name, rows } of results.suites) {
    const cases = suites.find((suite) => suite.name === name)?.cases ?? [];
    const missing = cases.filter((each) => !rows.some((row) => row.name === each.name));
    if (missing.length > 0) {
      const names = missing.map((each) => each.name).join(', ');
      throw new Error(`${file} lacks ${names}. The table of ${name} shows one whole run of it.`);
    }
  }
  const path = benchPath('../docs/performance.md');
  const page = withResults(readFileSync(path, 'utf8'), results);
  writeFileSync(path, page);
  writeFileSync(
    benchPath('../docs/performance.svg'),
    chart(charted.map((name) => readPart(page, name))),
  );
}
