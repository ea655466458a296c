import type { Device } from '@cuda-ts/core';
import type { Allocator } from '../../allocation/block.js';
import { borrowPool, hasPools } from '../../allocation/default-allocator.js';
import { checkNumaNode, nearestNumaNode, onHost, onNumaNode } from '../../allocation/location.js';
import { outOfMemory } from '../../allocation/out-of-memory.js';
import { unpooledPinned } from '../../allocation/unpooled.js';
import { checkOptions } from '../../common/checks.js';
import { hasCode, notSupported } from '../../common/errors.js';
import { type Context, contextOf } from '../../context/context.js';
import { requireDriver } from '../../context/driver-release.js';
import { unlessUnknown } from '../../context/properties/index.js';
import { createPool, currentPool } from './create-pool.js';
import { onlyForPools, type PoolOptions, PoolResource, readPoolOptions } from './pool.js';

/** Options of {@link PinnedMemoryResource}. */
export interface PinnedOptions extends PoolOptions {
  /** Where the pool lies. A shareable one, and any on CUDA 12, defaults to the device's node. */
  readonly numaNode?: number | undefined;
}

/** A driver that is too old to be asked may still have them. */
function mayHavePools(context: Context, where: 'HOST' | 'HOST_NUMA'): boolean {
  const answer = unlessUnknown(() => context.gpu.attribute(`${where}_MEMORY_POOLS_SUPPORTED`));
  return answer !== 0 && hasPools(context);
}

function createPinnedAllocator(device: Device, options: PinnedOptions | undefined): Allocator {
  if (options !== undefined) {
    checkOptions('PinnedMemoryResource', options, ['pooled', 'maxSize', 'shareable', 'numaNode']);
  }
  const { pooled, ...traits } = readPoolOptions(options ?? {});
  const node = options?.numaNode;
  if (node !== undefined) checkNumaNode('numaNode', node);
  if (node !== undefined && pooled === false) throw onlyForPools('numaNode');
  const context = contextOf(device);
  if (pooled === false) return unpooledPinned;
  if (pooled || node !== undefined) requireDriver('12.2', 'A pool of pinned memory');
  const withoutPool = (cause?: unknown): Allocator => {
    if (!pooled && node === undefined) return unpooledPinned;
    if (hasCode(cause, outOfMemory)) throw cause;
    const where = node === undefined ? '' : ` on NUMA node ${node}`;
    throw notSupported(`The driver cannot make a pool of pinned memory${where}`, cause);
  };
  return context.run(() => {
    const current = mayHavePools(context, 'HOST') && currentPool(context, 'pinned');
    if (current && !options) return borrowPool(context, current, 'pinned');
    const anywhere = current && node === undefined && !traits.shareable;
    if (!anywhere && !mayHavePools(context, 'HOST_NUMA')) return withoutPool();
    try {
      const location = anywhere ? onHost : onNumaNode(node ?? nearestNumaNode(context.gpu));
      return createPool(context, location, { kind: 'pinned', ...traits });
    } catch (error) {
      const refusals = ['CUDA_ERROR_NOT_SUPPORTED', 'CUDA_ERROR_INVALID_VALUE', outOfMemory];
      if (!hasCode(error, ...refusals)) throw error;
      return withoutPool(error);
    }
  });
}

/**
 * Page-locked host memory, which JavaScript and every device can use.
 * @see docs/memory.md#pools
 */
export class PinnedMemoryResource extends PoolResource {
  /** Without options it borrows the host's current pool, which CUDA 13 has. Otherwise it makes one. */
  constructor(device: Device, options?: PinnedOptions) {
    super(device, createPinnedAllocator(device, options));
  }
}
