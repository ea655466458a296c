// Starts the contenders of the suites that need a GPU.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Program } from '@cuda-ts/core';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import { benchPath, scratchFolder, startC, startNode, startPython } from '../harness/processes.js';
import { ours, type Suite } from '../harness/suite.js';

/** Ours compiles the kernels itself, for their signatures. The others get this file. */
export function writeCubin(name: string): string {
  const cubin = join(scratchFolder(), `${name}.cubin`);
  writeFileSync(cubin, Program.fromFile(benchPath(`native/${name}.cu`)).compileSync().bytes);
  return cubin;
}

export function startCOnGpu(suite: string, args: readonly string[]): ReturnType<typeof startC> {
  return startC(`${suite}.cc`, ['-I', findHeaders('cudart').path, findLibrary('cuda').path], args);
}

/** For the suites that share native/kernels.cu. */
export function startOnGpu(suite: string, ...rest: string[]): ReturnType<Suite['start']> {
  const args = [writeCubin('kernels'), ...rest];
  return [
    startCOnGpu(suite, args),
    startNode(ours, `cuda-ts/${suite}`, rest),
    startPython('cuda.bindings', 'with_cuda_bindings.py', [suite, ...args]),
    startPython('cuda.core', 'with_cuda_core.py', [suite, ...args]),
    startPython('CuPy', 'with_cupy.py', [suite, ...args]),
    startNode('koffi', `koffi/${suite}`, [findLibrary('cuda').path, ...args]),
  ];
}
