import {
  CUdevice_attribute,
  cuDeviceGetAttribute,
  cuDeviceGetName,
  cuDeviceTotalMem,
} from '@cuda-ts/bindings/driver';
import { unlessCode } from '../../common/errors.js';
import { type ComputeProperties, computeReaders } from './compute.js';
import { type MemoryProperties, memoryReaders } from './memory.js';
import type { AttributeName, Reader } from './readers.js';
import { type SystemProperties, systemReaders } from './system.js';
import { type TextureProperties, textureReaders } from './textures.js';

/** What a GPU is and what its limits are. One that is newer than the driver is `undefined`. */
export interface DeviceProperties
  extends ComputeProperties, MemoryProperties, SystemProperties, TextureProperties {}

export const readers = { ...computeReaders, ...memoryReaders, ...systemReaders, ...textureReaders };

const basicKeys = [
  'computeCapabilityMajor',
  'computeCapabilityMinor',
  'multiprocessorCount',
  'warpSize',
  'maxThreadsPerBlock',
  'maxBlockDim',
  'maxGridDim',
  'maxSharedMemoryPerBlockOptin',
] as const;

/** The few that launches and allocations need. */
export type BasicProperties = Pick<
  DeviceProperties,
  'name' | 'totalMemory' | (typeof basicKeys)[number]
>;

export function readAttribute(device: number, name: AttributeName): number {
  return cuDeviceGetAttribute(CUdevice_attribute[`CU_DEVICE_ATTRIBUTE_${name}`], device);
}

/** Undefined if the driver calls the attribute or the index that `read` asks for invalid. */
export function unlessUnknown<T>(read: () => T): T | undefined {
  return unlessCode('CUDA_ERROR_INVALID_VALUE', read);
}

function read(device: number, { attributes, decode }: Reader<unknown>): unknown {
  return decode(...attributes.map((name) => readAttribute(device, name)));
}

export function readBasicProperties(device: number): BasicProperties {
  return Object.freeze(
    Object.fromEntries([
      ['name', cuDeviceGetName(device)],
      ['totalMemory', cuDeviceTotalMem(device)],
      ...basicKeys.map((key) => [key, read(device, readers[key])]),
    ]) as BasicProperties,
  );
}

export function readAllProperties(device: number, basic: BasicProperties): DeviceProperties {
  const rest = Object.entries(readers)
    .filter(([key]) => !(key in basic))
    .map(([key, reader]) => [key, unlessUnknown(() => read(device, reader))]);
  return Object.freeze({ ...basic, ...Object.fromEntries(rest) } as DeviceProperties);
}
