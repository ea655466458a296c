import {
  cuDeviceGet,
  cuDeviceGetCount,
  cuDeviceGetUuid,
  cuDevicePrimaryCtxRetain,
  cuInit,
} from '@cuda-ts/bindings/driver';
import { checkInteger } from '../common/checks.js';
import { hasCode } from '../common/errors.js';
import { call, runSync, type Steps } from '../common/steps.js';
import { Context } from './context.js';
import {
  type BasicProperties,
  type DeviceProperties,
  readAllProperties,
  readAttribute,
  readBasicProperties,
} from './properties/index.js';
import type { AttributeName } from './properties/readers.js';

export type { Triple } from './properties/readers.js';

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

/** Whether an error says that the driver, or the major of the bindings, is too old for the call. */
export function isTooNew(error: unknown): boolean {
  return hasCode(error, 'ERR_CUDA_FUNCTION_NOT_FOUND', 'CUDA_ERROR_NOT_SUPPORTED');
}

export function countGpus(): number {
  runSync(initialize());
  return cuDeviceGetCount();
}

export function allGpus(): Gpu[] {
  return Array.from({ length: countGpus() }, (_, ordinal) => Gpu.get(ordinal));
}

/** One device. Asking about it makes no context. */
export class Gpu {
  readonly properties: BasicProperties;
  readonly arch: `sm_${number}`;
  readonly #handle: number;
  #context: Context | undefined;
  #allProperties: DeviceProperties | undefined;

  static get(ordinal: number): Gpu {
    checkInteger('ordinal', ordinal);
    return (gpus[ordinal] ??= new Gpu(checkInteger('ordinal', ordinal, 0, countGpus() - 1)));
  }

  private constructor(readonly ordinal: number) {
    this.#handle = cuDeviceGet(ordinal);
    this.properties = readBasicProperties(this.#handle);
    const { computeCapabilityMajor, computeCapabilityMinor } = this.properties;
    this.arch = `sm_${computeCapabilityMajor * 10 + computeCapabilityMinor}`;
  }

  /** Read when first asked for, since the driver takes a while over some. */
  get allProperties(): DeviceProperties {
    return (this.#allProperties ??= readAllProperties(this.#handle, this.properties));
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
