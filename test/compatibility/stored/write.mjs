// Wrote the other files of this folder. It ran here, inside a built checkout of commit 5ca6a6f, with
// CUDA 12.9 and the fake driver. Never run it with later code.
import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { DiskCache, Program } from '@cuda-ts/core';
import { shareEachKind } from './share.mjs';

// The warning gives the code a log.
const source = `${readFileSync('kernels.cu', 'utf8')}\nstatic __device__ void unused() {}`;
const nameExpressions = ['apply<float>'];
const compile = (target, options, cache) =>
  new Program(source, options).compileSync(target, { nameExpressions, cache });

for (const [target, options] of Object.entries({
  cubin: { arch: 'sm_90', relocatableDeviceCode: true },
  ptx: { arch: 'compute_75' },
  ltoir: { arch: 'sm_75' },
  fatbin: { arch: ['sm_90', 'compute_75'] },
})) {
  writeFileSync(`${target}.bin`, compile(target, options).serialize());
}

compile('ptx', { arch: 'compute_75' }, new DiskCache({ directory: 'cache' }));

const flags = ['--arch=sm_90,compute_75', '--instantiate=apply<float>', '--out=module.js'];
const command = '../../../packages/core/bin/cuda-ts.js';
execFileSync(process.execPath, [command, 'compile', 'kernels.cu', ...flags]);
renameSync('module.js', 'module.js.txt');

writeFileSync('descriptors.json', `${JSON.stringify(shareEachKind().descriptors, null, 2)}\n`);
