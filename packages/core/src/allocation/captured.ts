// Memory that becomes a graph's, because the driver is capturing the stream that allocates it.
import { cuMemAllocAsync, cuMemFreeAsync } from '@cuda-ts/bindings/driver';
import { unlessCode } from '../common/errors.js';
import { releaseAfter } from '../context/after-work.js';
import type { Context } from '../context/context.js';
import { type DriverStream, spareStream } from '../context/driver-stream.js';
import { orderStreams } from '../context/pooled-event.js';
import type { Allocator, Block } from './block.js';
import { retryOnOutOfMemory } from './out-of-memory.js';

/** Frees what the last run of a graph has left allocated. */
export function freeGraphMemory(context: Context, address: bigint): void {
  // A graph that was never launched has allocated nothing.
  unlessCode('CUDA_ERROR_INVALID_VALUE', () =>
    cuMemFreeAsync(address, spareStream(context).handle),
  );
}

/** During its capture this adds a node, so that no replay leaks. Later it frees the last replay's. */
function freeCaptured(context: Context, address: bigint, users: readonly DriverStream[]): void {
  const [last, ...others] = users.filter((stream) => stream.isCapturing());
  if (!last) return releaseAfter(context, users, () => freeGraphMemory(context, address));
  for (const other of others) orderStreams(last, other);
  cuMemFreeAsync(address, last.handle);
}

/** The stream must be in a capture. */
export const capturedAllocator: Allocator = {
  kind: 'device',
  allocate(stream, byteLength) {
    const { context, handle } = stream;
    const kind = 'device';
    const address = retryOnOutOfMemory({ stream, byteLength, kind }, () =>
      cuMemAllocAsync(byteLength, handle),
    );
    const free: Block['free'] = (users) => freeCaptured(context, address, users);
    return { address, kind, inGraph: true, isAccessibleFrom: () => false, free };
  },
};
