import type { Device } from '@cuda-ts/core';
import type { Allocator } from '../../allocation/block.js';
import { borrowPool, hasPools } from '../../allocation/default-allocator.js';
import { onDevice } from '../../allocation/location.js';
import { unpooledDevice } from '../../allocation/unpooled.js';
import { checkArray, checkOptions } from '../../common/checks.js';
import { notSupported } from '../../common/errors.js';
import { contextOf } from '../../context/context.js';
import { gpuOf } from '../../context/gpu.js';
import { createPool, currentPool } from './create-pool.js';
import { type PoolOptions, PoolResource, readPoolOptions } from './pool.js';

function createDeviceAllocator(device: Device, options: PoolOptions | undefined): Allocator {
  if (options !== undefined) {
    checkOptions('DeviceMemoryResource', options, ['pooled', 'maxSize', 'shareable']);
  }
  const { pooled, ...traits } = readPoolOptions(options ?? {});
  const context = contextOf(device);
  return context.run(() => {
    const canPool = hasPools(context);
    if (!canPool && pooled) throw notSupported(`Device ${device.ordinal} has no memory pools`);
    if (!canPool || pooled === false) return unpooledDevice(context);
    if (options) return createPool(context, onDevice(context.gpu), { kind: 'device', ...traits });
    const current = currentPool(context, 'device');
    return current ? borrowPool(context, current, 'device') : unpooledDevice(context);
  });
}

/**
 * A GPU's own memory, allocated and freed in stream order.
 * @see docs/memory.md#pools
 */
export class DeviceMemoryResource extends PoolResource {
  /** Without options it borrows the device's current pool. With any, even `{}`, it makes one. */
  constructor(device: Device, options?: PoolOptions) {
    super(device, createDeviceAllocator(device, options));
  }

  /** The other devices whose streams can use its arrays. Assign to it to change them. */
  get peers(): readonly Device[] {
    return Object.freeze(this.pool.peers.map((gpu) => gpu.device));
  }

  /** Replaces the whole list: a device that is left out loses its access. */
  set peers(devices: readonly Device[]) {
    const gpus = checkArray('peers', devices, gpuOf);
    this.pool.peers = gpus;
  }
}
