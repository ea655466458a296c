import { cuDeviceGetDefaultMemPool, type CUmemoryPool } from '@cuda-ts/bindings/driver';
import { type Context, perContext } from '../context/context.js';
import type { Allocator, MemoryKind } from './block.js';
import { Pool } from './pool.js';
import { unpooledDevice } from './unpooled.js';

const borrowedPools = new Map<CUmemoryPool, Pool>();

export function hasPools({ gpu }: Context): boolean {
  return gpu.attribute('MEMORY_POOLS_SUPPORTED') !== 0;
}

/** A pool that is not ours, and that is therefore never destroyed. */
export function borrowPool(context: Context, handle: CUmemoryPool, kind: MemoryKind): Pool {
  const isDefault = kind === 'device' && handle === cuDeviceGetDefaultMemPool(context.gpu.ordinal);
  const pool = borrowedPools.get(handle) ?? new Pool(context, handle, { kind, isDefault });
  borrowedPools.set(handle, pool);
  return pool;
}

const allocatorOf = perContext((context): Allocator =>
  context.run(() =>
    hasPools(context)
      ? borrowPool(context, cuDeviceGetDefaultMemPool(context.gpu.ordinal), 'device')
      : unpooledDevice(context),
  ),
);

/** The device's default pool, so that what one worker frees is there for the others. */
export const defaultAllocator: Allocator = {
  kind: 'device',
  takeCached: (stream, byteLength) => allocatorOf(stream.context).takeCached?.(stream, byteLength),
  allocate: (stream, byteLength) => allocatorOf(stream.context).allocate(stream, byteLength),
};
