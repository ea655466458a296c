import {
  cuDeviceGetGraphMemAttribute,
  cuDeviceGraphMemTrim,
  cuDeviceSetGraphMemAttribute,
  CUgraphMem_attribute as Attribute,
} from '@cuda-ts/bindings/driver';
import { checkArray, checkOneOf, checkOptions } from '../../common/checks.js';
import { closedError } from '../../common/errors.js';
import { sweep } from '../../context/release.js';
import { type Placement, placements } from '../../graph/memory.js';
import { settleFrees } from '../../memory/freeing.js';
import { graphAllocator } from '../../memory/graph-memory.js';
import { checkPeers, onDevice, onHost } from '../../memory/location.js';
import type { Device } from '../device.js';
import { contextOf, gpuOf } from '../identity.js';
import type { MemoryUsage } from './pool.js';
import { MemoryResource } from './resource.js';

/** Options of a {@link GraphMemoryResource}. */
export interface GraphMemoryOptions {
  /** Where the memory lies. JavaScript can reach none of them. */
  readonly location?: 'device' | 'host' | 'managed' | undefined;
  /** Other devices that can use it. */
  readonly peers?: readonly Device[] | undefined;
}

function placementOf(device: Device, options: GraphMemoryOptions): Placement {
  checkOptions('GraphMemoryResource', options, ['location', 'peers']);
  const where = checkOneOf('location', options.location ?? 'device', ['device', 'host', 'managed']);
  const context = contextOf(device);
  const { gpu } = context;
  const peers = checkArray('peers', options.peers ?? [], gpuOf).filter((peer) => peer !== gpu);
  if (where === 'device') checkPeers(gpu, peers);
  return {
    context,
    isManaged: where === 'managed',
    location: where === 'host' ? onHost : onDevice(gpu),
    guests: [...new Set(where === 'host' ? [gpu, ...peers] : peers)],
  };
}

/**
 * Memory that a graph allocates in each run, for a {@link GraphBuilder}. Close an array within the
 * capture, and each run also frees it, so that other nodes and graphs can have the same memory.
 * @see docs/graphs.md#memory
 */
export class GraphMemoryResource extends MemoryResource {
  /** All those of one device share their memory and their counters. */
  constructor(device: Device, options: GraphMemoryOptions = {}) {
    const placement = placementOf(device, options);
    const isPlain = !placement.isManaged && placement.guests.length === 0;
    super(device, graphAllocator(placement.context, isPlain));
    placements.set(this, placement);
  }

  /** What all the device's graphs have, as it is now. */
  get attributes(): MemoryUsage {
    const read = (key: Attribute): number =>
      this.#run((ordinal) => Number(cuDeviceGetGraphMemAttribute(ordinal, key)));
    return {
      reserved: read(Attribute.CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT),
      reservedHigh: read(Attribute.CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH),
      used: read(Attribute.CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT),
      usedHigh: read(Attribute.CU_GRAPH_MEM_ATTR_USED_MEM_HIGH),
    };
  }

  /** Starts `reservedHigh` and `usedHigh` again. */
  resetHighs(): void {
    this.#run((ordinal) => {
      cuDeviceSetGraphMemAttribute(ordinal, Attribute.CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, 0n);
      cuDeviceSetGraphMemAttribute(ordinal, Attribute.CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, 0n);
    });
  }

  /** Gives back to the system what no running or queued graph needs. */
  trim(): void {
    sweep();
    settleFrees(contextOf(this.device));
    this.#run(cuDeviceGraphMemTrim);
  }

  #run<T>(work: (ordinal: number) => T): T {
    if (this.closed) throw closedError('The resource');
    return contextOf(this.device).run(() => work(this.device.ordinal));
  }
}
