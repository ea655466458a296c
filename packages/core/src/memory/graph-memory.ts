import { cuMemAllocAsync, cuMemFreeAsync } from '@cuda-ts/bindings/driver';
import { hasCode, invalidState } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import { type Allocator, wrongDevice } from './block.js';
import { afterWork, spareQueue } from './freeing.js';
import { withRoom } from './shortage.js';

/** During its capture this adds a node, so that no replay leaks. Later it frees the last replay's. */
export function freeGraphMemory(context: Context, address: bigint, users: readonly Queue[]): void {
  const [last, ...others] = users.filter((queue) => queue.isCapturing());
  if (last) {
    for (const other of others) last.follow(other);
    return cuMemFreeAsync(address, last.handle);
  }
  afterWork(context, users, () => {
    try {
      cuMemFreeAsync(address, spareQueue(context).handle);
    } catch (error) {
      // A graph that was never launched has allocated nothing.
      if (!hasCode(error, 'CUDA_ERROR_INVALID_VALUE')) throw error;
    }
  });
}

/** For a capture that was begun through the bindings, which can have only plain device memory. */
export function graphAllocator(context: Context, isPlain: boolean): Allocator {
  const kind = 'device';
  return {
    kind,
    allocate(queue, byteLength) {
      if (queue.context !== context) throw wrongDevice('resource', context.gpu, queue.context.gpu);
      if (!isPlain || !queue.isCapturing()) {
        throw invalidState(
          'Graph memory can be allocated only while the stream is being captured, by the builder',
        );
      }
      const address = withRoom({ queue, byteLength, kind }, () =>
        cuMemAllocAsync(byteLength, queue.handle),
      );
      return {
        address,
        kind,
        inGraph: true,
        admits: () => false,
        free: (users) => freeGraphMemory(context, address, users),
      };
    },
  };
}
