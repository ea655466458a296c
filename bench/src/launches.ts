// Times launches from C and from cuda-ts, in alternating batches.
import { type Device, Program } from '@cuda-ts/core';
import { startC } from './c.js';
import { type CaseName, cases, type Contender } from './contender.js';
import { startCudaTs } from './cuda-ts.js';
import { quartiles, type Spread } from './statistics.js';

/** Few enough to fit the driver's queue, so that the host is timed and not the GPU. */
export const callsPerBatch = 500;
export const [warmUpBatches, timedBatches] = [50, 300];

export interface Row {
  readonly title: string;
  readonly c: Spread;
  readonly cudaTs: Spread;
  readonly ratio: number;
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

export async function measureLaunches(device: Device): Promise<Row[]> {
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
