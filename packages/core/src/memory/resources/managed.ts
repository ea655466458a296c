import {
  CU_DEVICE_CPU,
  CU_DEVICE_INVALID,
  CUmem_advise as MemAdvise,
  CUmem_range_attribute as Attribute,
  cuMemAdvise,
  type CUmemLocation,
  CUmemLocationType,
  cuMemRangeGetAttribute,
  cuMemRangeGetAttributes,
} from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import type { Allocator } from '../../allocation/block.js';
import { borrowPool } from '../../allocation/default-allocator.js';
import { locationOf, type MemoryLocation, onDevice, onHost } from '../../allocation/location.js';
import { unpooledManaged } from '../../allocation/unpooled.js';
import { checkArray, checkBoolean, checkOptions } from '../../common/checks.js';
import { hasCode, notSupported, withAdvice, wrongType, wrongValue } from '../../common/errors.js';
import { contextOf } from '../../context/context.js';
import { requireDriver } from '../../context/driver-release.js';
import { findGpu, Gpu } from '../../context/gpu.js';
import type { Region } from '../../views/region.js';
import { managedOperandOf } from '../../work/prefetch.js';
import type { DeviceData } from '../buffer.js';
import { createPool, currentPool } from './create-pool.js';
import { PoolResource } from './pool.js';

/** Options of {@link ManagedMemoryResource}. */
export interface ManagedOptions {
  /** Take it from a pool, which needs CUDA 13. Not the default: the driver refuses it some advice. */
  readonly pooled?: boolean | undefined;
  /** Where its pages should stay. By default they go wherever they are used. */
  readonly preferredLocation?: MemoryLocation | undefined;
}

/** What the driver is told about managed memory. It holds for whole pages. */
export interface Advice {
  /** Each reader gets a copy, and a write is expensive. */
  readonly readMostly: boolean;
  /** Where it should stay, or `null` for no preference. */
  readonly preferredLocation: MemoryLocation | null;
  /** All those that keep it mapped wherever it is, and so use it without a fault. */
  readonly accessedBy: readonly (Device | 'host')[];
}

/** The advice that holds for all of some managed memory, and where it was last sent. */
export interface Placement extends Advice {
  /** Or `null`, if it has not all been prefetched to one place. */
  readonly lastPrefetchLocation: MemoryLocation | null;
}

function createManagedAllocator(device: Device, options: ManagedOptions | undefined): Allocator {
  if (options !== undefined) {
    checkOptions('ManagedMemoryResource', options, ['pooled', 'preferredLocation']);
  }
  const { pooled, preferredLocation: given } = options ?? {};
  if (pooled !== undefined) checkBoolean('pooled', pooled);
  const preferred = given === undefined ? undefined : locationOf('preferredLocation', given);
  const context = contextOf(device);
  // There, touching the memory from JavaScript while any kernel runs would crash the process.
  if (!context.gpu.hasConcurrentManagedAccess) {
    throw notSupported(`Device ${device.ordinal} cannot use managed memory alongside the host`);
  }
  if (preferred) requireDriver('12.2', 'preferredLocation');
  if (!pooled) return unpooledManaged(preferred);
  // A pool stays in one place, whereas the calling thread's node is asked for each allocation.
  if (preferred?.type === CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT) {
    throw wrongValue("A pool's preferredLocation", 'a fixed place', given);
  }
  return context.run(() => {
    const current = currentPool(context, 'managed');
    if (!current)
      throw notSupported('The driver has no pool of managed memory, which needs CUDA 13');
    if (!preferred) return borrowPool(context, current, 'managed');
    return createPool(context, preferred, { kind: 'managed' });
  });
}

function accessorOf(what: string, value: unknown): CUmemLocation {
  if (value === 'host') return onHost;
  if (findGpu(value)) return locationOf(what, value);
  throw wrongType(what, "a Device or 'host'", value);
}

function accessorsOf({ address, byteLength }: Region): CUmemLocation[] {
  return cuMemRangeGetAttribute(Attribute.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, address, byteLength)
    .filter((id) => id !== CU_DEVICE_INVALID)
    .map((id) => (id === CU_DEVICE_CPU ? onHost : onDevice(Gpu.get(id))));
}

function give({ address, byteLength }: Region, advice: MemAdvise, location = onHost): void {
  try {
    cuMemAdvise(address, byteLength, advice, location);
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_NOT_SUPPORTED')) throw error;
    throw withAdvice(error, 'Managed memory from a pool does not take all advice.');
  }
}

function named({ type, id }: CUmemLocation): MemoryLocation | null {
  if (type === CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE) return Gpu.get(id).device;
  if (type === CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST) return 'host';
  return type === CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA ? { numaNode: id } : null;
}

/**
 * Memory whose pages move to whoever uses them: JavaScript or any device.
 * @see docs/memory.md#managed-memory
 */
export class ManagedMemoryResource extends PoolResource {
  /** With `pooled` it borrows the current managed pool, or makes one for a `preferredLocation`. */
  constructor(device: Device, options?: ManagedOptions) {
    super(device, createManagedAllocator(device, options));
  }

  /** Changes the advice that is named, for any contiguous managed memory. */
  static advise(this: void, memory: DeviceData, advice: Partial<Advice>): void {
    checkOptions('advise', advice, ['readMostly', 'preferredLocation', 'accessedBy']);
    const { readMostly, preferredLocation: place, accessedBy } = advice;
    if (readMostly !== undefined) checkBoolean('readMostly', readMostly);
    const isPlace = place !== undefined && place !== null;
    const preferred = isPlace && locationOf('preferredLocation', place);
    const accessors = accessedBy !== undefined && checkArray('accessedBy', accessedBy, accessorOf);
    const { region, allocation } = managedOperandOf('memory', memory);
    requireDriver('12.2', 'advise()');
    if (region.byteLength === 0) return;
    allocation.context.run(() => {
      if (readMostly === true) give(region, MemAdvise.CU_MEM_ADVISE_SET_READ_MOSTLY);
      if (readMostly === false) give(region, MemAdvise.CU_MEM_ADVISE_UNSET_READ_MOSTLY);
      if (place === null) give(region, MemAdvise.CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION);
      if (preferred) give(region, MemAdvise.CU_MEM_ADVISE_SET_PREFERRED_LOCATION, preferred);
      if (!accessors) return;
      for (const old of accessorsOf(region))
        give(region, MemAdvise.CU_MEM_ADVISE_UNSET_ACCESSED_BY, old);
      for (const each of accessors) give(region, MemAdvise.CU_MEM_ADVISE_SET_ACCESSED_BY, each);
    });
  }

  /** Asks the driver about any contiguous managed memory. */
  static placementOf(this: void, memory: DeviceData): Placement {
    const { region, allocation } = managedOperandOf('memory', memory);
    const { address, byteLength } = region;
    if (byteLength === 0) throw wrongValue('memory', 'at least one byte long', memory);
    requireDriver('12.2', 'placementOf()');
    return allocation.context.run(() => {
      const [readMostly, preferredType, preferredId, lastType, lastId] = cuMemRangeGetAttributes(
        [
          Attribute.CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY,
          Attribute.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
          Attribute.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID,
          Attribute.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
          Attribute.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID,
        ],
        address,
        byteLength,
      );
      return {
        readMostly: readMostly !== 0,
        preferredLocation: named({ type: preferredType, id: preferredId }),
        accessedBy: accessorsOf(region).map(named) as (Device | 'host')[],
        lastPrefetchLocation: named({ type: lastType, id: lastId }),
      };
    });
  }
}
