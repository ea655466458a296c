// Runs every case that this machine can, or those that the arguments name.
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { Device } from '@cuda-ts/core';
import { findDriver, selectToolkit } from '@cuda-ts/pathfinder';
import { Argument, Command } from 'commander';
import { measure, type SuiteResult } from './harness/measure.js';
import { report, type Results } from './harness/report.js';
import { publish } from './publish.js';
import { suites } from './suites/index.js';

const known = suites.flatMap(({ name, cases }) => [name, ...cases.map((each) => each.name)]);
const command = new Command('npm run bench --')
  .addArgument(new Argument('[names...]', 'suites or cases').choices(known))
  .option('--json', 'print JSON instead of tables')
  .option('--output <file>', 'also write the JSON to a file')
  .option(
    '--publish <file>',
    "write that run's suites into docs/performance.md, and measure nothing",
  )
  .parse();
const names = command.args;
const values = command.opts<{ json?: true; output?: string; publish?: string }>();

if (values.publish !== undefined) {
  publish(values.publish);
  process.exit();
}

/** The other figures are still worth having. */
function fail(error: unknown): void {
  console.error(error);
  process.exitCode = 1;
}

const device = Device.count() > 0 ? Device.get() : undefined;
const measured: SuiteResult[] = [];
const skipped: Results['skipped'][number][] = [];
for (const suite of suites) {
  const isWhole = names.length === 0 || names.includes(suite.name);
  const cases = suite.cases.filter(({ name }) => isWhole || names.includes(name));
  if (cases.length === 0) continue;
  const lacking = suite.needsGpu && !device ? 'GPU' : suite.lacks?.();
  if (lacking) {
    skipped.push({ title: suite.title, lacking });
    continue;
  }
  console.error(`${suite.title}…`);
  try {
    measured.push(await measure(suite, cases, fail));
  } catch (error) {
    fail(error);
  }
}

const results: Results = {
  machine: {
    GPU: device?.properties.name,
    CPU: `${availableParallelism()} x ${cpus()[0]?.model}`,
    driver: findDriver()?.version,
    toolkit: selectToolkit().version,
    Node: process.versions.node,
  },
  suites: measured,
  skipped,
};
const json = JSON.stringify(results, null, 2);
if (values.output) writeFileSync(values.output, `${json}\n`);
console.log(values.json ? json : report(results));
