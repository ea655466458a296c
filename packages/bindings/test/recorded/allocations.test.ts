import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { addonFlags } from '../../../../test/addon-flags.js';
import { folderWith, runScript } from '../../../../test/support.js';

const beside = (name) => new URL(`../recorder/${name}`, import.meta.url);

// The sanitizer has its own malloc, and its build puts every array on the heap.
test.skipIf(process.env.CUDA_TS_TEST_SANITIZED)(
  'scalars, short arrays and structs make no heap allocation',
  () => {
    const counter = join(folderWith(), 'counter.so');
    execFileSync('c++', [
      ...addonFlags(),
      fileURLToPath(beside('count-allocations.cc')),
      '-o',
      counter,
    ]);
    const script = `
    import { readFileSync } from 'node:fs';
    import { recorder } from ${JSON.stringify(beside('load.mjs'))};
    import * as cu from '@cuda-ts/bindings/${process.env.CUDA_TS_MAJOR}/driver';
    const module = { exports: {} };
    process.dlopen(module, process.env.LD_PRELOAD);

    const ones = (length) => Array(length).fill(1);
    const tiled = (rank) => cu.cuTensorMapEncodeTiled(7, 16n, ones(rank), ones(rank - 1), ones(rank), ones(rank), 0, 0, 0, 0);
    const calls = {
      tiled: () => tiled(5),
      im2col: () => cu.cuTensorMapEncodeIm2col(7, 16n, ones(5), ones(4), ones(3), ones(3), 1, 1, ones(5), 0, 0, 0, 0),
      scalars: () => cu.cuMemGetInfo(),
      text: () => cu.cuDeviceGetName(0),
      nested: () => cu.cuOccupancyMaxActiveClusters(1n, { attrs: [{ id: 4, value: { clusterDim: { x: 2 } } }] }),
      long: () => tiled(1000),
      callback: () => cu.cuLogsRegisterCallback(() => {}),
    };
    // The first call of a function binds it.
    for (const call of Object.values(calls)) call();
    const bounds = readFileSync('/proc/self/maps', 'utf8').split('\\n')
      .filter((line) => /cuda1\\d.node/.test(line))
      .flatMap((line) => line.split(' ')[0].split('-').map((hex) => BigInt('0x' + hex)));
    const count = (call) => module.exports.countDuring(bounds[0], bounds.at(-1), call);
    console.log(JSON.stringify(Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, count(call)]))));`;
    const { stdout, stderr } = runScript(script, { LD_PRELOAD: counter });
    expect(stderr).toBe('');
    const { long, callback, ...short } = JSON.parse(stdout);
    expect(short).toEqual({ tiled: 0, im2col: 0, scalars: 0, text: 0, nested: 0 });
    // These show that the counter sees both of the ways in which the addon allocates.
    expect(Math.min(long, callback)).toBeGreaterThan(0);
  },
);
