import { type CUmemLocation, CUmemLocationType } from '@cuda-ts/bindings/driver';
import { checkArray, checkBoolean, checkOptions } from '../../common/checks.js';
import { notSupported, wrongType, wrongValue } from '../../common/errors.js';
import type { Allocator } from '../../memory/block.js';
import { nowhere, onHost } from '../../memory/location.js';
import { advise, placementOf } from '../../memory/managed.js';
import { borrowPool, createPool, currentPool } from '../../memory/pools.js';
import { unpooledManaged } from '../../memory/unpooled.js';
import { Device } from '../device.js';
import { contextOf } from '../identity.js';
import { locationOf, type MemoryLocation } from '../memory-options.js';
import type { DeviceData } from '../streams/memory.js';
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

function allocatorFor(device: Device, options: ManagedOptions | undefined): Allocator {
  if (options !== undefined) {
    checkOptions('ManagedMemoryResource', options, ['pooled', 'preferredLocation']);
  }
  const { pooled, preferredLocation: given } = options ?? {};
  if (pooled !== undefined) checkBoolean('pooled', pooled);
  const preferred = given === undefined ? undefined : locationOf('preferredLocation', given);
  const context = contextOf(device);
  // There, touching the memory from JavaScript while any kernel runs would crash the process.
  if (!context.gpu.attribute('CONCURRENT_MANAGED_ACCESS')) {
    throw notSupported(`Device ${device.ordinal} cannot use managed memory alongside the host`);
  }
  if (!pooled) return unpooledManaged(preferred);
  // A pool stays in one place, whereas the calling thread's node is asked for each allocation.
  if (preferred?.type === CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT) {
    throw wrongValue("A pool's preferredLocation", 'a fixed place', given);
  }
  return context.run(() => {
    const current = currentPool(context, 'managed');
    if (!current) throw notSupported('A pool of managed memory needs CUDA 13');
    if (!preferred) return borrowPool(context, current, 'managed');
    return createPool(context, { kind: 'managed', location: preferred });
  });
}

function accessorOf(what: string, value: unknown): CUmemLocation {
  if (value === 'host') return onHost;
  if (value instanceof Device) return locationOf(what, value);
  throw wrongType(what, "a Device or 'host'", value);
}

function named({ type, id }: CUmemLocation): MemoryLocation | null {
  if (type === CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE) return Device.get(id);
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
    super(device, allocatorFor(device, options));
  }

  /** Changes the advice that is named, for any contiguous managed memory. */
  static advise(this: void, memory: DeviceData, advice: Partial<Advice>): void {
    checkOptions('advise', advice, ['readMostly', 'preferredLocation', 'accessedBy']);
    const { readMostly, preferredLocation: place, accessedBy } = advice;
    const preferred = place === null ? nowhere : undefined;
    advise(memory, {
      readMostly: readMostly === undefined ? undefined : checkBoolean('readMostly', readMostly),
      preferredLocation:
        place === undefined || place === null ? preferred : locationOf('preferredLocation', place),
      accessedBy:
        accessedBy === undefined ? undefined : checkArray('accessedBy', accessedBy, accessorOf),
    });
  }

  /** Asks the driver about any contiguous managed memory. */
  static placementOf(this: void, memory: DeviceData): Placement {
    const { readMostly, preferredLocation, accessedBy, lastPrefetchLocation } = placementOf(memory);
    return {
      readMostly,
      preferredLocation: named(preferredLocation),
      accessedBy: accessedBy.map(named) as (Device | 'host')[],
      lastPrefetchLocation: named(lastPrefetchLocation),
    };
  }
}
