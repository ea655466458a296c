import { cuDeviceGetDefaultMemPool } from '@cuda-ts/bindings/driver';
import { wrongValue } from '../common/errors.js';
import { perContext } from '../context/context.js';
import type { Gpu } from '../context/gpu.js';
import type { Queue } from '../context/queue.js';
import type { Allocator } from './block.js';
import { borrowPool, hasPools } from './pools.js';
import { unpooledDevice } from './unpooled.js';

// The device's default pool, so that what one worker frees is there for the others.
const allocatorOf = perContext((context): Allocator =>
  hasPools(context)
    ? borrowPool(context, cuDeviceGetDefaultMemPool(context.gpu.ordinal), 'device')
    : unpooledDevice(context),
);

/** The user's choice for a device. It gives undefined for a queue that it cannot serve. */
export const chosenAllocators = new Map<Gpu, (queue: Queue) => Allocator | undefined>();

/** A resource that the user wrote may itself allocate, and must not be asked for that. */
let asking = false;

/** Memory for whoever names no resource. */
export const defaultAllocator: Allocator = {
  kind: 'device',
  allocate(queue, byteLength) {
    const { context } = queue;
    const chosen = asking ? undefined : chosenAllocators.get(context.gpu)?.(queue);
    if (!chosen) return allocatorOf(context).allocate(queue, byteLength);
    asking = true;
    try {
      const block = chosen.allocate(queue, byteLength);
      if (block.kind !== 'pinned') return block;
      // Copies take their scratch memory from here, and the driver treats pinned memory otherwise.
      block.free([queue]);
      throw wrongValue('What device.memoryResource gives', 'device or managed memory', block.kind);
    } finally {
      asking = false;
    }
  },
};
