// Runs every case that this machine can. `--json` prints JSON instead of tables.
import { parseArgs } from 'node:util';
import { Device } from '@cuda-ts/core';
import { findDriver, selectToolkit } from '@cuda-ts/pathfinder';
import { measureCompiles, timedRounds } from './compile.js';
import { callsPerBatch, measureLaunches, timedBatches } from './launches.js';
import { measureSearches, searchRounds } from './search.js';
import type { Spread } from './statistics.js';
import { measureTransfers } from './transfers.js';

function cell({ lower, median, upper }: Spread): string {
  return `${median} (${lower}-${upper})`;
}

function printTable(caption: string, rows: readonly (readonly string[])[]): void {
  console.log(`\n${caption}`);
  for (const [title = '', ...cells] of rows) {
    console.log(title.padEnd(32) + cells.map((each) => each.padStart(22)).join(''));
  }
}

const { values } = parseArgs({ options: { json: { type: 'boolean' } } });
const device = Device.count() > 0 ? Device.get() : undefined;
const machine = {
  gpu: device?.properties.name,
  driver: findDriver()?.version,
  toolkit: selectToolkit().version,
  node: process.versions.node,
};
const rows = device ? await measureLaunches(device) : [];
const transfers = device ? await measureTransfers(device) : [];
const compiles = await measureCompiles();
const searches = measureSearches();

if (values.json) {
  console.log(JSON.stringify({ machine, rows, transfers, compiles, searches }, null, 2));
} else {
  console.log(
    Object.entries(machine)
      .map(([key, value]) => `${key} ${value ?? 'none'}`)
      .join(', '),
  );
  if (device) {
    printTable(
      `Host ns per call: median (quartiles) of ${timedBatches} batches of ${callsPerBatch}`,
      [
        ['', 'C', 'cuda-ts', 'cuda-ts / C'],
        ...rows.map(({ title, c, cudaTs, ratio }) => [
          title,
          cell(c),
          cell(cudaTs),
          ratio.toFixed(3),
        ]),
      ],
    );
    const figure = (value: number | undefined): string => value?.toFixed(1) ?? '';
    printTable('Median GB/s, and the longest stall of the event loop in ms', [
      ['', 'CuPy', 'cuda-ts', 'cuda-ts / CuPy', 'stall (first call)'],
      ...transfers.map((row) => [
        row.title,
        ...[row.cupyGigabytesPerSecond, row.gigabytesPerSecond, row.timesCupy].map(figure),
        `${figure(row.stallMilliseconds)} (${figure(row.firstStallMilliseconds)})`,
      ]),
    ]);
  } else {
    console.log('The cases that need a GPU were skipped, because this machine has none.');
  }
  printTable(`From source to a kernel: median (quartiles) of ${timedRounds}`, [
    ['', 'microseconds', 'of the compile'],
    ...compiles.map(({ title, microseconds, share }) => [
      title,
      cell(microseconds),
      share.toFixed(3),
    ]),
  ]);
  printTable(`The first search of a process: median (quartiles) of ${searchRounds}`, [
    ['', 'microseconds'],
    ...searches.map(({ title, microseconds }) => [title, cell(microseconds)]),
  ]);
}
