// Starts the contenders of the suites that share native/kernels.cu.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Program } from '@cuda-ts/core';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import { benchPath, scratchFolder, startC, startNode, startPython } from '../harness/processes.js';
import { ours, type Suite } from '../harness/suite.js';

/** Ours compiles the kernels itself, for their signatures. The others get the same cubin. */
export function startOnGpu(suite: string, ...rest: string[]): ReturnType<Suite['start']> {
  const cubin = join(scratchFolder(), 'kernels.cubin');
  writeFileSync(cubin, Program.fromFile(benchPath('native/kernels.cu')).compileSync().bytes);
  const driver = findLibrary('cuda').path;
  const args = [cubin, ...rest];
  return [
    startC(`${suite}.cc`, ['-I', findHeaders('cudart').path, driver], args),
    startNode(ours, `cuda-ts/${suite}`, rest),
    startPython('cuda.bindings', 'with_cuda_bindings.py', [suite, ...args]),
    startPython('cuda.core', 'with_cuda_core.py', [suite, ...args]),
    startPython('CuPy', 'with_cupy.py', [suite, ...args]),
    startNode('koffi', `koffi/${suite}`, [driver, ...args]),
  ];
}
