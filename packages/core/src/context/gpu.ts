import { cuDeviceGet, cuDeviceGetCount, cuDeviceGetUuid, cuInit } from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import { checkInteger } from '../common/checks.js';
import { hasCode, wrongType } from '../common/errors.js';
import { call, runSync, type Steps } from '../common/steps.js';
import {
  type BasicProperties,
  type DeviceProperties,
  readAllProperties,
  readAttribute,
  readBasicProperties,
} from './properties/index.js';
import type { AttributeName } from './properties/readers.js';

let initialized = false;
const gpus: Gpu[] = [];
const gpusByDevice = new WeakMap<object, Gpu>();
let createDevice: (gpu: Gpu) => Device;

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

/** Undefined for anything but a `Device`. */
export function findGpu(device: unknown): Gpu | undefined {
  return gpusByDevice.get(device as object);
}

export function gpuOf(what: string, device: unknown): Gpu {
  const gpu = findGpu(device);
  if (!gpu) throw wrongType(what, 'a Device', device);
  return gpu;
}

/** `Device` imports every folder, so it gives its constructor to those that return devices. */
export function setDeviceFactory(factory: typeof createDevice): void {
  createDevice = factory;
}

/** A `CUdevice`. Asking about it makes no context. */
export class Gpu {
  readonly properties: BasicProperties;
  readonly arch: `sm_${number}`;
  readonly #handle: number;
  #allProperties: DeviceProperties | undefined;
  #device: Device | undefined;
  #hasConcurrentAccess: boolean | undefined;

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

  /** Its one public object. */
  get device(): Device {
    if (!this.#device) gpusByDevice.set((this.#device = createDevice(this)), this);
    return this.#device;
  }

  /** Read when first asked for, since the driver takes a while over some. */
  get allProperties(): DeviceProperties {
    return (this.#allProperties ??= readAllProperties(this.#handle, this.properties));
  }

  /** Without it, as under WSL and on Jetson, to touch managed memory while any kernel runs ends the process. */
  get hasConcurrentManagedAccess(): boolean {
    return (this.#hasConcurrentAccess ??= this.attribute('CONCURRENT_MANAGED_ACCESS') !== 0);
  }

  /** The same in every process, which an ordinal is not. */
  get uuid(): string {
    return Buffer.from(cuDeviceGetUuid(this.#handle)).toString('hex');
  }

  attribute(name: AttributeName): number {
    return readAttribute(this.#handle, name);
  }
}
