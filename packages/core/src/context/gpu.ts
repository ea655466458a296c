import {
  CUdevice_attribute as Attribute,
  cuDeviceGet,
  cuDeviceGetAttribute,
  cuDeviceGetCount,
  cuDeviceGetName,
  cuDeviceGetUuid,
  cuDevicePrimaryCtxRetain,
  cuDeviceTotalMem,
  cuInit,
} from '@cuda-ts/bindings/driver';
import { checkInteger } from '../common/checks.js';
import { hasCode } from '../common/errors.js';
import { call, runSync, type Steps } from '../common/steps.js';
import { Context } from './context.js';

/** Sizes along x, y and z. */
export type Triple = readonly [number, number, number];

/** What a GPU is and what its limits are. */
export interface DeviceProperties {
  /** Such as `'NVIDIA H100 80GB HBM3'`. */
  readonly name: string;
  /** The first number of its compute capability. */
  readonly computeCapabilityMajor: number;
  /** The second number of its compute capability. */
  readonly computeCapabilityMinor: number;
  /** Its memory, in bytes. */
  readonly totalMemory: number;
  /** The number of its streaming multiprocessors. */
  readonly multiprocessorCount: number;
  /** Threads in a warp. */
  readonly warpSize: number;
  /** The most threads in a block. */
  readonly maxThreadsPerBlock: number;
  /** The largest block along each axis. */
  readonly maxBlockDim: Triple;
  /** The largest grid along each axis. */
  readonly maxGridDim: Triple;
  /** The most shared memory that a block can ask for, in bytes. */
  readonly maxSharedMemoryPerBlockOptin: number;
}

let initialized = false;
const gpus: Gpu[] = [];

/** Starts the driver, which takes up to seconds the first time. */
export function* initialize(): Steps<void> {
  if (!initialized) yield* call(cuInit, 0);
  initialized = true;
}

/** Whether an error says only that this machine has no GPU to use. */
export function meansNoGpu(error: unknown): error is Error {
  return hasCode(error, 'ERR_CUDA_NOT_FOUND', 'CUDA_ERROR_NO_DEVICE', 'CUDA_ERROR_STUB_LIBRARY');
}

export function countGpus(): number {
  runSync(initialize());
  return cuDeviceGetCount();
}

type AttributeName = keyof typeof Attribute extends `CU_DEVICE_ATTRIBUTE_${infer Rest}`
  ? Rest
  : never;

function readAttribute(device: number, name: AttributeName): number {
  return cuDeviceGetAttribute(Attribute[`CU_DEVICE_ATTRIBUTE_${name}`], device);
}

export function allGpus(): Gpu[] {
  return Array.from({ length: countGpus() }, (_, ordinal) => Gpu.get(ordinal));
}

function readProperties(device: number): DeviceProperties {
  const read = (name: AttributeName): number => readAttribute(device, name);
  const readTriple = (name: 'MAX_BLOCK_DIM' | 'MAX_GRID_DIM'): Triple =>
    Object.freeze([read(`${name}_X`), read(`${name}_Y`), read(`${name}_Z`)] as const);
  return Object.freeze({
    name: cuDeviceGetName(device),
    computeCapabilityMajor: read('COMPUTE_CAPABILITY_MAJOR'),
    computeCapabilityMinor: read('COMPUTE_CAPABILITY_MINOR'),
    totalMemory: cuDeviceTotalMem(device),
    multiprocessorCount: read('MULTIPROCESSOR_COUNT'),
    warpSize: read('WARP_SIZE'),
    maxThreadsPerBlock: read('MAX_THREADS_PER_BLOCK'),
    maxBlockDim: readTriple('MAX_BLOCK_DIM'),
    maxGridDim: readTriple('MAX_GRID_DIM'),
    maxSharedMemoryPerBlockOptin: read('MAX_SHARED_MEMORY_PER_BLOCK_OPTIN'),
  });
}

/** One device. Asking about it makes no context. */
export class Gpu {
  readonly properties: DeviceProperties;
  readonly arch: `sm_${number}`;
  readonly #handle: number;
  #context: Context | undefined;

  static get(ordinal: number): Gpu {
    checkInteger('ordinal', ordinal);
    return (gpus[ordinal] ??= new Gpu(checkInteger('ordinal', ordinal, 0, countGpus() - 1)));
  }

  private constructor(readonly ordinal: number) {
    this.#handle = cuDeviceGet(ordinal);
    this.properties = readProperties(this.#handle);
    const { computeCapabilityMajor, computeCapabilityMinor } = this.properties;
    this.arch = `sm_${computeCapabilityMajor * 10 + computeCapabilityMinor}`;
  }

  get fault(): Error | undefined {
    return this.#context?.fault;
  }

  /** The same in every process, which an ordinal is not. */
  get uuid(): string {
    return Buffer.from(cuDeviceGetUuid(this.#handle)).toString('hex');
  }

  attribute(name: AttributeName): number {
    return readAttribute(this.#handle, name);
  }

  /** The primary context. It is never released, so a worker's end cannot take it from another. */
  *context(): Steps<Context> {
    if (this.#context) return this.#context;
    const handle = yield* call(cuDevicePrimaryCtxRetain, this.#handle);
    return (this.#context ??= new Context(handle, this));
  }
}
