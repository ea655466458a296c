// The results as Markdown, which reads well in a terminal too.
import type { Row, SuiteResult } from './measure.js';
import type { Spread } from './statistics.js';
import { ours } from './suite.js';

export interface Results {
  readonly machine: Readonly<Record<string, string | undefined>>;
  readonly suites: readonly SuiteResult[];
  /** The suites that need something which the machine lacks, such as a GPU. */
  readonly skipped: readonly { readonly title: string; readonly lacking: string }[];
}

const divisors = { ns: 1, µs: 1e3, ms: 1e6, MiB: 2 ** 20 };

function cell({ unit, byteLength = 0 }: Row, { lower, median, upper }: Spread): string {
  const value = unit === 'GB/s' ? byteLength / median : median / divisors[unit];
  const spread = (50 * (upper - lower)) / median;
  return `${value >= 100 ? value.toFixed(0) : value.toPrecision(3)} ±${spread.toFixed(0)}%`;
}

function verdictsOf({ verdicts }: Row): string {
  return verdicts
    .map(({ target, found, holds }) => (holds ? found : `${found} (misses ${target})`))
    .join('; ');
}

function table([head = [], ...body]: readonly (readonly string[])[]): string {
  const widths = head.map((_, i) => Math.max(...[head, ...body].map((row) => row[i]?.length ?? 0)));
  const line = (row: readonly string[]): string =>
    `| ${widths.map((width, i) => (row[i] ?? '').padEnd(width)).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}

export function suiteTable({ contenders, rows }: SuiteResult): string {
  const names = contenders.map(({ name }) => name);
  const base = names[0] === ours ? undefined : names[0];
  const columns: [string, (row: Row) => string | undefined][] = [
    ['Case', ({ title, unit }) => `${title}, ${unit}`],
    ...names.map((name): (typeof columns)[number] => [
      name,
      (row) =>
        row.failed.includes(name) ? 'failed' : row.costs[name] && cell(row, row.costs[name]),
    ]),
    [`Cost / ${base}`, ({ ratios }) => (base ? ratios[base]?.toFixed(2) : undefined)],
    ['Stall, ms', ({ stall }) => stall?.toFixed(1)],
    ['Against the targets', verdictsOf],
  ];
  const shown = columns.filter(([, read]) => rows.some((row) => read(row)));
  return table([
    shown.map(([title]) => title),
    ...rows.map((row) => shown.map(([, read]) => read(row) ?? '')),
  ]);
}

export function describeMachine({ machine, suites }: Results): string {
  const versions = suites.flatMap(({ contenders }) =>
    contenders.map(({ name, version }) => [name, version] as const),
  );
  const known = [...Object.entries(machine), ...versions].filter(([, value]) => value);
  return [...new Map(known)].map((pair) => pair.join(' ')).join(', ');
}

export function report(results: Results): string {
  const verdicts = results.suites.flatMap(({ rows }) => rows.flatMap((row) => row.verdicts));
  const held = verdicts.filter(({ holds }) => holds).length;
  return [
    describeMachine(results),
    'Medians, with half the distance between the quartiles.',
    ...results.suites.map((suite) => `## ${suite.title}\n\n${suiteTable(suite)}`),
    ...results.skipped.map(({ title, lacking }) => `Skipped, with no ${lacking}: ${title}.`),
    ...(verdicts.length > 0 ? [`${held} of ${verdicts.length} targets hold.`] : []),
  ].join('\n\n');
}
