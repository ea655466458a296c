// The ways to come by a pool.
import {
  cuDeviceGetDefaultMemPool,
  cuDeviceGetMemPool,
  CUmemAllocationHandleType,
  CUmemAllocationType,
  cuMemGetMemPool,
  type CUmemLocation,
  type CUmemoryPool,
  cuMemPoolCreate,
  cuMemPoolDestroy,
} from '@cuda-ts/bindings/driver';
import { notSupported } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { isTooNew } from '../context/gpu.js';
import type { MemoryKind } from '../views/storage.js';
import { nowhere, onHost } from './location.js';
import { Pool } from './pool.js';

export const byDescriptor = CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

const borrowed = new Map<CUmemoryPool, Pool>();

function allocationType(kind: MemoryKind): CUmemAllocationType {
  return kind === 'managed'
    ? CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_MANAGED
    : CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED;
}

export function hasPools({ gpu }: Context): boolean {
  return gpu.attribute('MEMORY_POOLS_SUPPORTED') !== 0;
}

/** A pool that is not ours, and that is therefore never destroyed. Release it all the same. */
export function borrowPool(context: Context, handle: CUmemoryPool, kind: MemoryKind): Pool {
  const isDefault = kind === 'device' && handle === cuDeviceGetDefaultMemPool(context.gpu.ordinal);
  const pool = borrowed.get(handle) ?? new Pool(context, handle, { kind, isDefault });
  borrowed.set(handle, pool);
  pool.retain();
  return pool;
}

/** Undefined if the driver keeps none of that kind: only CUDA 13 has them for the host. */
export function currentPool(context: Context, kind: MemoryKind): CUmemoryPool | undefined {
  if (!hasPools(context)) return undefined;
  if (kind === 'device') return cuDeviceGetMemPool(context.gpu.ordinal);
  try {
    return cuMemGetMemPool(kind === 'pinned' ? onHost : nowhere, allocationType(kind));
  } catch (error) {
    if (isTooNew(error)) return undefined;
    throw error;
  }
}

export interface PoolPlan {
  readonly kind: MemoryKind;
  readonly location: CUmemLocation;
  readonly maxSize?: number | undefined;
  readonly shareable?: boolean | undefined;
}

export function createPool(context: Context, { location, ...traits }: PoolPlan): Pool {
  const { gpu } = context;
  if (traits.shareable && !(gpu.attribute('MEMPOOL_SUPPORTED_HANDLE_TYPES') & byDescriptor)) {
    throw notSupported(`Device ${gpu.ordinal} cannot share a pool with another process`);
  }
  const handle = cuMemPoolCreate({
    allocType: allocationType(traits.kind),
    handleTypes: traits.shareable ? byDescriptor : 0,
    location,
    maxSize: traits.maxSize ?? 0,
  });
  try {
    return new Pool(context, handle, { ...traits, destroy: () => cuMemPoolDestroy(handle) });
  } catch (error) {
    cuMemPoolDestroy(handle);
    throw error;
  }
}
