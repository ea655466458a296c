// Times launches from C and from cuda-ts, in alternating batches. `--json` prints JSON instead.
import { parseArgs } from 'node:util';
import { Device, Program } from '@cuda-ts/core';
import { findDriver, selectToolkit } from '@cuda-ts/pathfinder';
import { startC } from './c.js';
import { type CaseName, cases, type Contender } from './contender.js';
import { startCudaTs } from './cuda-ts.js';

/** Few enough to fit the driver's queue, so that the host is timed and not the GPU. */
const callsPerBatch = 500;
const [warmUpBatches, timedBatches] = [50, 300];

interface Spread {
  readonly lower: number;
  readonly median: number;
  readonly upper: number;
}

interface Row {
  readonly title: string;
  readonly c: Spread;
  readonly cudaTs: Spread;
  readonly ratio: number;
}

function quartiles(samples: readonly number[]): Spread {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share: number): number => Math.round(sorted[Math.floor(share * sorted.length)] ?? 0);
  return { lower: at(0.25), median: at(0.5), upper: at(0.75) };
}

async function measure(name: CaseName, ...contenders: [Contender, Contender]): Promise<Row> {
  const samples: [number[], number[]] = [[], []];
  for (let batch = -warmUpBatches; batch < timedBatches; batch++) {
    for (const i of [0, 1] as const) {
      const time = await contenders[i].time(name, callsPerBatch);
      if (batch >= 0) samples[i].push(time);
    }
  }
  const [c, cudaTs] = [quartiles(samples[0]), quartiles(samples[1])];
  return { title: cases[name].title, c, cudaTs, ratio: cudaTs.median / c.median };
}

async function measureAll(device: Device): Promise<Row[]> {
  const code = await Program.fromFile(new URL('../native/kernels.cu', import.meta.url)).compile();
  const ours = await startCudaTs(device, code);
  const contenders: [Contender, Contender] = [startC(code), ours];
  try {
    const rows: Row[] = [];
    let expected = 0;
    for (const name of Object.keys(cases) as CaseName[]) {
      rows.push(await measure(name, ...contenders));
      if (cases[name].addsToResult) expected += (warmUpBatches + timedBatches) * callsPerBatch;
    }
    for (const contender of contenders) {
      const result = await contender.result();
      if (result !== expected) throw new Error(`${result} launches ran, and not ${expected}`);
    }
    return rows;
  } finally {
    for (const contender of contenders) contender.close();
  }
}

function printTable(machine: Record<string, string | undefined>, rows: readonly Row[]): void {
  const cell = ({ lower, median, upper }: Spread): string => `${median} (${lower}-${upper})`;
  const line = (title: string, ...cells: string[]): void =>
    console.log(title.padEnd(32) + cells.map((each) => each.padStart(22)).join(''));
  console.log(
    Object.entries(machine)
      .map(([key, value]) => `${key} ${value}`)
      .join(', '),
  );
  console.log(
    `Host ns per call: median (quartiles) of ${timedBatches} batches of ${callsPerBatch}\n`,
  );
  line('', 'C', 'cuda-ts', 'cuda-ts / C');
  for (const { title, c, cudaTs, ratio } of rows)
    line(title, cell(c), cell(cudaTs), ratio.toFixed(3));
}

const { values } = parseArgs({ options: { json: { type: 'boolean' } } });
if (Device.count() === 0) {
  console.error('Nothing was measured: every case needs a GPU, and this machine has none.');
  process.exitCode = 1;
} else {
  const device = Device.get();
  const rows = await measureAll(device);
  const machine = {
    gpu: device.properties.name,
    driver: findDriver()?.version,
    toolkit: selectToolkit().version,
    node: process.versions.node,
  };
  if (values.json) console.log(JSON.stringify({ machine, rows }, null, 2));
  else printTable(machine, rows);
}
