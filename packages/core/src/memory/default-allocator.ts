import { cuDeviceGetDefaultMemPool } from '@cuda-ts/bindings/driver';
import { perContext } from '../context/context.js';
import type { Gpu } from '../context/gpu.js';
import type { Queue } from '../context/queue.js';
import type { Allocator } from './block.js';
import { borrowPool, hasPools } from './pools.js';
import { unpooledDevice } from './unpooled.js';

// The device's default pool, so that what one worker frees is there for the others.
const allocatorOf = perContext((context): Allocator =>
  context.run(() =>
    hasPools(context)
      ? borrowPool(context, cuDeviceGetDefaultMemPool(context.gpu.ordinal), 'device')
      : unpooledDevice(context),
  ),
);

/** The user's choice for a device. It gives undefined for a queue that it cannot serve. */
export const chosenAllocators = new Map<Gpu, (queue: Queue) => Allocator | undefined>();

/** A resource that the user wrote may itself allocate, and must not be asked for that. */
let asking = false;

/** For our own scratch memory, where no code of the user's may run. */
export const defaultAllocator: Allocator = {
  kind: 'device',
  reuse: (queue, byteLength) => allocatorOf(queue.context).reuse?.(queue, byteLength),
  allocate: (queue, byteLength) => allocatorOf(queue.context).allocate(queue, byteLength),
};

/** For an array or a buffer of the user's, who has named no resource. */
export function chosenAllocator(queue: Queue): Allocator {
  const chosen =
    asking || chosenAllocators.size === 0
      ? undefined
      : chosenAllocators.get(queue.context.gpu)?.(queue);
  if (!chosen) return defaultAllocator;
  return {
    ...chosen,
    allocate(on, byteLength) {
      asking = true;
      try {
        return chosen.allocate(on, byteLength);
      } finally {
        asking = false;
      }
    },
  };
}
