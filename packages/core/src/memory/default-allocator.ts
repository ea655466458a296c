import { cuDeviceGetDefaultMemPool } from '@cuda-ts/bindings/driver';
import { perContext } from '../context/context.js';
import type { Allocator } from './block.js';
import { borrowPool, hasPools } from './pools.js';
import { unpooledDevice } from './unpooled.js';

// The device's default pool, so that what one worker frees is there for the others.
const allocatorOf = perContext((context): Allocator =>
  hasPools(context)
    ? borrowPool(context, cuDeviceGetDefaultMemPool(context.gpu.ordinal), 'device')
    : unpooledDevice(context),
);

/** Device memory for whoever names no resource. */
export const defaultAllocator: Allocator = {
  kind: 'device',
  allocate: (queue, byteLength) => allocatorOf(queue.context).allocate(queue, byteLength),
};
