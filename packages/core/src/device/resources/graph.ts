import {
  cuDeviceGetGraphMemAttribute,
  cuDeviceGraphMemTrim,
  cuDeviceSetGraphMemAttribute,
  CUgraphMem_attribute as Attribute,
} from '@cuda-ts/bindings/driver';
import { closedError } from '../../common/errors.js';
import { sweep } from '../../context/release.js';
import { settleFrees } from '../../memory/freeing.js';
import { graphAllocator } from '../../memory/graph-memory.js';
import type { Device } from '../device.js';
import { contextOf } from '../identity.js';
import type { MemoryUsage } from './pool.js';
import { MemoryResource } from './resource.js';

/**
 * Memory that belongs to a graph. It allocates only while the stream is being captured. Close an
 * array within the capture, and each replay frees it.
 */
export class GraphMemoryResource extends MemoryResource {
  /** All those of one device share their memory and their counters. */
  constructor(device: Device) {
    super(device, graphAllocator(contextOf(device)));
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
