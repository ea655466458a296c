// Memory that is taken from the driver for each allocation, and not in stream order.
import { totalmem } from 'node:os';
import {
  CU_MEMHOSTALLOC_DEVICEMAP,
  CU_MEMHOSTALLOC_PORTABLE,
  CUmem_advise,
  cuMemAdvise,
  cuMemAlloc,
  cuMemAllocManaged,
  CUmemAttach_flags,
  cuMemFree,
  cuMemFreeHost,
  cuMemHostAlloc,
  type CUmemLocation,
} from '@cuda-ts/bindings/driver';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import { warnUnlessLost } from '../context/release.js';
import type { MemoryKind } from '../views/storage.js';
import { type Allocator, type Block, wrongDevice } from './block.js';
import { afterWork, whenDeviceIsIdle } from './freeing.js';
import { checkCouldFit, withRoom } from './shortage.js';

export class UnpooledBlock implements Block {
  constructor(
    readonly context: Context,
    readonly address: bigint,
    readonly kind: MemoryKind,
  ) {}

  admits(): boolean {
    return this.kind !== 'device';
  }

  free(users: readonly Queue[]): void {
    afterWork(this.context, users, () => whenDeviceIsIdle(this.context, () => this.#freeNow()));
  }

  #freeNow(): void {
    const { context, address } = this;
    if (this.kind !== 'pinned') return cuMemFree(address);
    // Unpinning takes time in proportion to the size.
    cuMemFreeHost.async(address).catch((error: unknown) => warnUnlessLost(context, error));
  }
}

export function unpooledDevice(context: Context): Allocator {
  const kind = 'device';
  return {
    kind,
    allocate(queue, byteLength) {
      if (queue.context !== context) throw wrongDevice('resource', context.gpu, queue.context.gpu);
      const address = withRoom({ queue, byteLength, kind }, () => cuMemAlloc(byteLength));
      return new UnpooledBlock(context, address, kind);
    },
  };
}

export const unpooledPinned: Allocator = {
  kind: 'pinned',
  allocate(queue, byteLength) {
    const request = { queue, byteLength, kind: this.kind };
    const flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    checkCouldFit(request, 'cuMemHostAlloc', totalmem());
    const address = withRoom(request, () => cuMemHostAlloc(byteLength, flags));
    return new UnpooledBlock(queue.context, address, this.kind);
  },
};

export function unpooledManaged(preferred: CUmemLocation | undefined): Allocator {
  const kind = 'managed';
  return {
    kind,
    allocate(queue, byteLength) {
      const address = withRoom({ queue, byteLength, kind }, () =>
        cuMemAllocManaged(byteLength, CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL),
      );
      const block = new UnpooledBlock(queue.context, address, kind);
      try {
        const advice = CUmem_advise.CU_MEM_ADVISE_SET_PREFERRED_LOCATION;
        if (preferred) cuMemAdvise(address, byteLength, advice, preferred);
      } catch (error) {
        block.free([]);
        throw error;
      }
      return block;
    },
  };
}
