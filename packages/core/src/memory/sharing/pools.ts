import {
  cuMemFreeAsync,
  type CUmemoryPool,
  cuMemPoolDestroy,
  cuMemPoolExportToShareableHandle,
  cuMemPoolImportFromShareableHandle,
  cuMemPoolImportPointer,
} from '@cuda-ts/bindings/driver';
import { closeDescriptor } from '@cuda-ts/bindings/support';
import { releaseAll } from '../../common/lifetime.js';
import type { Context } from '../../context/context.js';
import type { Block } from '../block.js';
import { afterWork, spareQueue } from '../freeing.js';
import { Pool } from '../pool.js';
import { byDescriptor } from '../pools.js';
import { counted } from './counted.js';
import { type Descriptor, fromBase64, seal } from './descriptor.js';
import { notShareable } from './errors.js';
import { claim, Lease, withDescriptors } from './lease.js';

/** A pool, for {@link ImportedPool}. */
export interface SharedPool extends Descriptor<'pool'> {
  /** The kind of its memory. */
  readonly kind: 'device' | 'pinned';
  /** Its file descriptor in the exporter's process, which is open for as long as the pool lasts. */
  readonly fd: number;
}

const exported = new WeakMap<Pool, SharedPool>();

export function sharePool(pool: Pool): SharedPool {
  const known = exported.get(pool);
  if (known) return structuredClone(known);
  const { context, kind } = pool;
  if (!pool.traits.shareable || kind === 'managed') {
    throw notShareable('Only a pool that was made with { shareable: true } can be shared');
  }
  const fd = cuMemPoolExportToShareableHandle(pool.handle, byDescriptor, 0);
  let lease: Lease | undefined;
  const close = (): void => closeDescriptor(fd);
  const withdraw = (): void => (lease ? lease.revoke(close) : close());
  try {
    lease = new Lease(context);
    exported.set(pool, seal('pool', context, lease.origin, { kind, fd }));
  } catch (error) {
    withdraw();
    throw error;
  }
  pool.onDestroy = withdraw;
  return sharePool(pool);
}

/** `fd` is this process's own copy of the pool's descriptor, if it has one. Needs the context. */
export function importPool(context: Context, shared: SharedPool, fd?: number): Pool {
  const { origin, kind } = shared;
  const from = ([ours]: number[]): bigint =>
    cuMemPoolImportFromShareableHandle(ours as number, byDescriptor, 0);
  const take = (): bigint => {
    const unclaim = claim(origin);
    try {
      return withDescriptors(origin.pid, [shared.fd], from);
    } finally {
      unclaim();
    }
  };
  const { handle, release } = counted(
    context,
    `pool ${origin.id}`,
    fd === undefined ? take : () => from([fd]),
    (pool) => cuMemPoolDestroy(pool as CUmemoryPool),
  );
  return new Pool(context, handle as CUmemoryPool, { kind, imported: true, destroy: release });
}

/** `id` names the allocation, and `onFree` is called when this process has let go of it. */
export function importFromPool(
  context: Context,
  { pool: shared, pointer }: { readonly pool: SharedPool; readonly pointer: string },
  id: string,
  onFree: () => void,
): Block {
  const spare = spareQueue(context);
  const pool = importPool(context, shared);
  try {
    pool.admits(context.gpu);
    const { handle: address, release } = counted(
      context,
      `pointer ${id}`,
      () => cuMemPoolImportPointer(pool.handle, fromBase64(pointer)),
      (imported) => {
        cuMemFreeAsync(imported, spare.handle);
        // It must be over before the exporter's.
        spare.sync();
      },
    );
    const letGo = (): void => releaseAll([release, () => pool.release(), onFree]);
    return {
      address,
      kind: pool.kind,
      admits: (gpu) => pool.admits(gpu),
      free: (users) => afterWork(context, users, letGo),
    };
  } catch (error) {
    pool.release();
    throw error;
  }
}
