// Times the compile of a small kernel against hits in each cache. It needs no GPU.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type CacheStore, DiskCache, MemoryCache, Program } from '@cuda-ts/core';
import { quartiles, type Spread } from './statistics.js';

const source = `__global__ void saxpy(float a, const float* x, float* y, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}`;

export const [warmUpRounds, timedRounds] = [10, 100];

export interface CompileRow {
  readonly title: string;
  readonly microseconds: Spread;
  /** Of the compile's median. */
  readonly share: number;
}

async function timeOnce(cache: CacheStore | false): Promise<number> {
  const start = performance.now();
  const code = await new Program(source, { arch: 'sm_90' }).compile('cubin', { cache });
  const kernel = code.getKernel('saxpy');
  const microseconds = (performance.now() - start) * 1000;
  if (kernel.parameters?.length !== 4) throw new Error(`The compile gave ${kernel.toString()}`);
  return microseconds;
}

export async function measureCompiles(): Promise<CompileRow[]> {
  const directory = mkdtempSync(join(tmpdir(), 'cuda-ts-bench-'));
  const cases: { title: string; cache: CacheStore | false; samples: number[] }[] = [
    { title: 'compile saxpy', cache: false, samples: [] },
    { title: 'hit in memory', cache: new MemoryCache(), samples: [] },
    { title: 'hit on disk', cache: new DiskCache({ directory }), samples: [] },
  ];
  try {
    for (let round = -warmUpRounds; round < timedRounds; round++) {
      for (const { cache, samples } of cases) {
        const time = await timeOnce(cache);
        if (round >= 0) samples.push(time);
      }
    }
  } finally {
    rmSync(directory, { recursive: true });
  }
  const compile = quartiles(cases[0]?.samples ?? []).median;
  return cases.map(({ title, samples }) => {
    const microseconds = quartiles(samples);
    return { title, microseconds, share: microseconds.median / compile };
  });
}
