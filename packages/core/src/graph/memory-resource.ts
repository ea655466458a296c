import {
  cuDeviceGetGraphMemAttribute,
  cuDeviceGraphMemTrim,
  cuDeviceSetGraphMemAttribute,
  CUgraphMem_attribute as Attribute,
} from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import { type Allocator, checkAllocatesOn } from '../allocation/block.js';
import { capturedAllocator } from '../allocation/captured.js';
import { settleFrees } from '../allocation/free.js';
import { checkPeers, onDevice, onHost } from '../allocation/location.js';
import { checkArray, checkOneOf, checkOptions } from '../common/checks.js';
import { invalidState } from '../common/errors.js';
import { outsideCapture } from '../context/capture-mode.js';
import { type Context, contextOf } from '../context/context.js';
import { gpuOf } from '../context/gpu.js';
import { sweep } from '../context/release.js';
import type { MemoryUsage } from '../memory/resources/pool.js';
import { MemoryResource } from '../memory/resources/resource.js';
import type { GraphPlacement } from './graph-block.js';

/** Options of a {@link GraphMemoryResource}. */
export interface GraphMemoryOptions {
  /** Where the memory lies. JavaScript can reach none of them. */
  readonly location?: 'device' | 'host' | 'managed' | undefined;
  /** Other devices that can use it. */
  readonly peers?: readonly Device[] | undefined;
}

function placementOf(device: Device, options: GraphMemoryOptions): GraphPlacement {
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
    peers: [...new Set(where === 'host' ? [gpu, ...peers] : peers)],
  };
}

/** For a capture that was begun through the bindings, which can have only plain device memory. */
function captureAllocator(context: Context, isPlain: boolean): Allocator {
  return {
    kind: 'device',
    allocate(stream, byteLength) {
      checkAllocatesOn(context, stream);
      if (!isPlain || !stream.isCapturing()) {
        throw invalidState(
          'Graph memory can be allocated only while the stream is being captured, by the builder',
        );
      }
      return capturedAllocator.allocate(stream, byteLength);
    },
  };
}

/**
 * Memory that a graph allocates in each run, for a {@link GraphBuilder}. Close an array within the
 * capture, and each run also frees it, so that other nodes and graphs can have the same memory.
 * @see docs/graphs.md#memory
 */
export class GraphMemoryResource extends MemoryResource {
  readonly #placement: GraphPlacement;

  /** All those of one device share their memory and their counters. */
  constructor(device: Device, options: GraphMemoryOptions = {}) {
    const placement = placementOf(device, options);
    const isPlain = !placement.isManaged && placement.peers.length === 0;
    super(device, captureAllocator(placement.context, isPlain));
    this.#placement = placement;
  }

  /** @internal */
  get placement(): GraphPlacement {
    return this.#placement;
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
    this.checkOpen();
    sweep();
    outsideCapture(() => settleFrees(contextOf(this.device)));
    this.#run(cuDeviceGraphMemTrim);
  }

  #run<T>(work: (ordinal: number) => T): T {
    this.checkOpen();
    return contextOf(this.device).run(() => work(this.device.ordinal));
  }
}
