import { CudaNotFoundError, findLibrary, type LibraryName } from '@cuda-ts/pathfinder';
import { runScript } from './support.js';

/** The library's path, if the toolkit under test has it. The tests install no math library. */
export function installed(name: LibraryName) {
  try {
    return findLibrary(name).path;
  } catch (error) {
    if (error instanceof CudaNotFoundError) return undefined;
    throw error;
  }
}

/** NCCL is seldom inside a toolkit, and CUDA_TS_TOOLKIT would hide any other. This keeps the toolkit. */
export const withMachineNccl = { CUDA_TS_TOOLKIT: '', CUDA_PATH: process.env.CUDA_TS_TOOLKIT };

let nccl;

/** The path of the NCCL that a process finds with those variables, if any. */
export function findNccl() {
  const script = `import { findLibrary } from '@cuda-ts/pathfinder';
    console.log(findLibrary('nccl').path);`;
  return (nccl ??= runScript(script, withMachineNccl).stdout) || undefined;
}
