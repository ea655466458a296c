import { checkArray, checkOptions } from '../../common/checks.js';
import { notSupported } from '../../common/errors.js';
import type { Allocator } from '../../memory/block.js';
import { onDevice } from '../../memory/location.js';
import { borrowPool, createPool, currentPool } from '../../memory/pools.js';
import { unpooledDevice } from '../../memory/unpooled.js';
import { Device } from '../device.js';
import { contextOf, gpuOf } from '../identity.js';
import { type PoolOptions, poolOf, PoolResource, readPoolOptions } from './pool.js';

function allocatorFor(device: Device, options: PoolOptions | undefined): Allocator {
  if (options !== undefined) {
    checkOptions('DeviceMemoryResource', options, ['pooled', 'maxSize', 'shareable']);
  }
  const { pooled, ...traits } = readPoolOptions(options ?? {});
  const context = contextOf(device);
  return context.run(() => {
    const current = currentPool(context, 'device');
    if (!current && pooled) throw notSupported(`Device ${device.ordinal} has no memory pools`);
    if (!current || pooled === false) return unpooledDevice(context);
    if (!options) return borrowPool(context, current, 'device');
    return createPool(context, { kind: 'device', location: onDevice(context.gpu), ...traits });
  });
}

/**
 * A GPU's own memory, allocated and freed in stream order.
 * @see docs/memory.md#pools
 */
export class DeviceMemoryResource extends PoolResource {
  /** Without options it borrows the device's current pool. With any, even `{}`, it makes one. */
  constructor(device: Device, options?: PoolOptions) {
    super(device, allocatorFor(device, options));
  }

  /** The other devices whose streams can use its arrays. Assign to it to change them. */
  get peers(): readonly Device[] {
    return Object.freeze(poolOf(this).peers.map(({ ordinal }) => Device.get(ordinal)));
  }

  /** Replaces the whole list: a device that is left out loses its access. */
  set peers(devices: readonly Device[]) {
    const gpus = checkArray('peers', devices, gpuOf);
    poolOf(this).peers = gpus;
  }
}
