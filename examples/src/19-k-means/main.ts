// Clusters points by k-means on one rank and on four, which get exactly the same centres.
//
// The program to copy is rank.ts. This file starts it as you would, and checks what it prints.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Device } from '@cuda-ts/core';
import { centresOnCpu } from './on-cpu.js';
import { pointCount } from './problem.js';

const command = fileURLToPath(new URL('../bin/cuda-ts.js', import.meta.resolve('@cuda-ts/core')));
const script = fileURLToPath(new URL('rank.js', import.meta.url));

function runOn(ranks: number): { ranks: number; centres: string | undefined } {
  const args = ['run', '-n', String(ranks), ...(ranks > Device.count() ? ['--share-gpu'] : [])];
  console.log(`cuda-ts ${args.join(' ')} rank.js`);
  const { status, stdout } = spawnSync(process.execPath, [command, ...args, script], {
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
  });
  process.stdout.write(stdout);
  if (status !== 0) process.exit(status ?? 1);
  return { ranks, centres: /Centres: (.*)/.exec(stdout)?.[1] };
}

// Two doubles print the same only if they are equal.
const expected = centresOnCpu().join(' ');
for (const { ranks, centres } of [runOn(1), runOn(4)]) {
  assert(centres === expected, `Mismatch: with -n ${ranks}, the centres are not ${expected}`);
}
console.log(`Checked the centres of ${pointCount} points on 1 and 4 ranks: both equal the CPU's.`);
