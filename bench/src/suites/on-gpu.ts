// Starts the contenders of the suites that need a GPU.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Device, Program } from '@cuda-ts/core';
import { CudaNotFoundError, findHeaders, findLibrary, findNvcc } from '@cuda-ts/pathfinder';
import {
  benchPath,
  scratchFolder,
  startC,
  startNode,
  startProcess,
  startPython,
} from '../harness/processes.js';
import { type Case, ours, type Suite } from '../harness/suite.js';

/** Ours compiles the kernels itself, for their signatures. The others get this file. */
export function writeCubin(name: string): string {
  const cubin = join(scratchFolder(), `${name}.cubin`);
  writeFileSync(cubin, Program.fromFile(benchPath(`native/${name}.cu`)).compileSync().bytes);
  return cubin;
}

export function startCOnGpu(suite: string, args: readonly string[]): ReturnType<typeof startC> {
  return startC(`${suite}.cc`, ['-I', findHeaders('cudart').path, findLibrary('cuda').path], args);
}

/** The other contenders' figures are still worth having. */
export function leaveOut(error: unknown): undefined {
  console.error(error);
  process.exitCode = 1;
}

export function ifInstalled<Found>(find: () => Found): Found | undefined {
  try {
    return find();
  } catch (error) {
    if (error instanceof CudaNotFoundError) return undefined;
    throw error;
  }
}

/** Builds files of native/ side by side into a program for this GPU. Undefined without nvcc. */
export async function buildWithNvcc(
  files: readonly string[],
  extraFlags: readonly string[],
): Promise<string | undefined> {
  const nvcc = ifInstalled(findNvcc);
  if (!nvcc) return undefined;
  const { arch } = Device.get();
  const target = `-gencode=arch=${arch.replace('sm', 'compute')},code=${arch}`;
  const flags = ['-ccbin', nvcc.hostCompiler.path, '-std=c++17', '-O2', target];
  const build = async (output: string, inputs: readonly string[]): Promise<string> => {
    await promisify(execFile)(nvcc.path, [...flags, '-o', output, ...inputs, ...extraFlags]);
    return output;
  };
  const folder = scratchFolder();
  const objects = await Promise.all(
    files.map((file, i) => build(join(folder, `${i}.o`), ['-c', benchPath(`native/${file}`)])),
  );
  // nvcc does not know a library by a name that ends in its version.
  const driver = ['-Xlinker', findLibrary('cuda').path];
  return build(join(folder, 'contender'), [...objects, ...driver]);
}

export async function startWithNvcc(
  name: string,
  files: readonly string[],
  args: readonly string[],
  extraFlags: readonly string[] = [],
): ReturnType<typeof startProcess> {
  const program = await buildWithNvcc(files, extraFlags);
  return program === undefined ? undefined : startProcess(name, program, args);
}

/** The others block in every case that waits. Here cuda-ts does too. */
export function blocking(each: Case): Case {
  const { name, title } = each;
  return { ...each, name: `${name}Sync`, title: `${title}, blocking`, variantOf: name };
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
