// Compiles the files of kernels/, once for each device and set of types.
import { type Device, type Kernel, type ObjectCode, Program, type WorkTarget } from '@cuda-ts/core';
import { perform, type Steps } from '@cuda-ts/core/steps';
import { readKernelFile } from '../kernel-files.js';
import { Cache } from './cache.js';
import { dtypes, type Name } from './dtypes.js';

export type KernelFile =
  'epilogue' | 'matrices' | 'small-product' | 'small-solvers' | 'sort' | 'sparse' | 'spectrum';
/** The dtype that each name in a file stands for. */
export type Types = Readonly<Record<string, Name>>;

const headerOf: Partial<Record<Name, string>> = { float16: 'cuda_fp16.h', bfloat16: 'cuda_bf16.h' };

export function programOf(file: KernelFile, types: Types, arch: string): Program {
  const source = [
    ...Object.values(types).flatMap((dtype) =>
      headerOf[dtype] ? `#include <${headerOf[dtype]}>` : [],
    ),
    readKernelFile('numbers.cuh'),
    readKernelFile('activation.cuh'),
    ...Object.entries(types).map(([name, dtype]) => `using ${name} = ${dtypes[dtype].cpp};`),
    readKernelFile(`${file}.cu`),
  ].join('\n');
  return new Program(source, {
    name: `${file}.cu`,
    arch,
    backend: 'nvrtc',
    describeStructs: false,
  });
}

const loaded = new Cache<ObjectCode>({ release: (code) => code.close() });

function keyOfCode(file: KernelFile, types: Types): string {
  return `${file} ${Object.values(types).join()}`;
}

export function loadedKernels(
  device: Device,
  file: KernelFile,
  types: Types,
): ObjectCode | undefined {
  return loaded.get(device, keyOfCode(file, types));
}

export function loadKernels(device: Device, file: KernelFile, types: Types): Steps<ObjectCode> {
  return loaded.obtain(device, keyOfCode(file, types), function* () {
    const program = programOf(file, types, device.arch);
    const code = yield* perform({
      block: () => program.compileSync(),
      start: () => program.compile(),
    });
    yield* perform({ block: () => code.loadSync(device), start: () => code.load(device) });
    return code;
  });
}

/** Core loads them by itself when it may block. */
export function loadCopyKernels(device: Device): Steps<void> {
  return perform({
    block: () => undefined,
    start: (signal) => device.defaultStream.loadCopyKernels({ signal }),
  });
}

export const warpSize = 32;
export const blockSize = 256;

/** Queues a kernel that shares `count` positions among its threads with `FOR_EACH`. */
export function launchOver(
  target: WorkTarget,
  kernel: Kernel,
  count: number,
  ...args: unknown[]
): void {
  const grid = Math.min(Math.ceil(count / blockSize), 2 ** 16);
  if (grid > 0) target.launch(kernel, { grid, block: blockSize }, ...args);
}
