import {
  type CUmemAccessDesc,
  type CUmemAllocationProp,
  cuMemGetAllocationPropertiesFromHandle,
  type CUmemLocation,
  CUmemLocationType,
} from '@cuda-ts/bindings/driver';
import { checkInteger } from '../../common/checks.js';
import { closedError, hasCode, wrongValue } from '../../common/errors.js';
import type { Context } from '../../context/context.js';
import type { Gpu } from '../../context/gpu.js';
import type { Queue } from '../../context/queue.js';
import { alignUp } from '../../views/dtype.js';
import type { MemoryKind } from '../../views/storage.js';
import { Allocation } from '../allocation.js';
import { type Allocator, type Block, wrongDevice } from '../block.js';
import { CudaBuffer } from '../buffer.js';
import { afterWork } from '../freeing.js';
import { accessFlags, onDevice } from '../location.js';
import { operandOf } from '../operand.js';
import { damaged } from '../sharing/errors.js';
import { withRoom } from '../shortage.js';
import { Chunk, type SharedChunk } from './chunk.js';
import { type Placing, Reservation } from './reservation.js';

/** Who may use a mapping, and how. */
export interface Access {
  readonly context: Context;
  readonly access: 'read' | 'readWrite';
  readonly peers: readonly Gpu[];
  readonly peerAccess: 'read' | 'readWrite';
}

export interface VirtualPlan extends Access, Placing {
  readonly properties: CUmemAllocationProp.Init & { readonly location: CUmemLocation };
  readonly handleType: 'fd' | 'fabric' | 'none';
  readonly granularity: number;
  readonly reserve: number | undefined;
}

function kindAt({ type }: CUmemLocation): MemoryKind {
  return type === CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE ? 'device' : 'pinned';
}

function accessList(who: Access, location: CUmemLocation): CUmemAccessDesc[] {
  const own = [onDevice(who.context.gpu), ...(kindAt(location) === 'pinned' ? [location] : [])];
  return [
    ...own.map((each) => ({ location: each, flags: accessFlags[who.access] })),
    ...who.peers.map((gpu) => ({ location: onDevice(gpu), flags: accessFlags[who.peerAccess] })),
  ];
}

/** One hold on a reservation. A buffer and those grown from it each have their own. */
export class VirtualBlock implements Block {
  readonly address: bigint;
  readonly readonly: boolean;
  readonly #who: Access;

  constructor(
    readonly reservation: Reservation,
    /** Its bytes, up to the end of a chunk. */
    readonly size: number,
    readonly kind: MemoryKind,
    who: Access,
    /** Undefined for an import, which can neither grow nor be exported again. */
    readonly plan?: VirtualPlan,
  ) {
    this.address = reservation.address;
    this.readonly = who.access === 'read';
    this.#who = who;
  }

  get imported(): boolean {
    return !this.plan;
  }

  get lineage(): object {
    return this.reservation.lineage;
  }

  admits(gpu: Gpu): boolean {
    return this.#who.peers.includes(gpu);
  }

  free(users: readonly Queue[]): void {
    afterWork(this.#who.context, users, () => this.reservation.release(this.size));
  }

  /** The chunks under its first bytes, or undefined if other processes cannot have them. */
  share(byteLength: number): SharedChunk[] | undefined {
    const type = this.plan?.handleType;
    if (!type || type === 'none') return undefined;
    return this.reservation.chunksUnder(byteLength).map((chunk) => chunk.share(type));
  }
}

/** Addresses cost nothing but address space, so there is ample room to grow by default. */
function capacityFor({ reserve, granularity, context }: VirtualPlan, size: number): number {
  const ample = Math.min(Math.max(64 * size, 2 ** 30), context.gpu.properties.totalMemory);
  return alignUp(Math.max(reserve ?? ample, size), granularity);
}

/** Memory that begins with the bytes of `old`, and at the same address if there is room. */
function extend(plan: VirtualPlan, queue: Queue, byteLength: number, old?: VirtualBlock): Block {
  const { context, properties } = plan;
  if (queue.context !== context) throw wrongDevice('resource', context.gpu, queue.context.gpu);
  const kind = kindAt(properties.location);
  const access = accessList(plan, properties.location);
  const size = alignUp(byteLength, plan.granularity);
  const missing = size - (old?.size ?? 0);
  const request = { queue, byteLength: missing, kind };
  const added = missing > 0 && withRoom(request, () => Chunk.create(missing, properties));
  let reservation: Reservation | undefined;
  try {
    // What is mapped after the old bytes is another buffer's.
    if (
      old &&
      (!added || (old.reservation.mapped === old.size && size <= old.reservation.capacity))
    ) {
      (reservation = old.reservation).retain(size);
    } else {
      reservation = withRoom(
        request,
        () => new Reservation(capacityFor(plan, size), plan, size, old?.lineage),
      );
      for (const chunk of old?.reservation.chunksUnder(old.size) ?? [])
        reservation.append(chunk, access);
    }
    if (added) reservation.append(added, access);
    return new VirtualBlock(reservation, size, kind, plan, plan);
  } catch (error) {
    reservation?.release(size);
    throw error;
  } finally {
    if (added) added.release();
  }
}

export function virtualAllocator(plan: VirtualPlan, old?: VirtualBlock): Allocator {
  return {
    kind: kindAt(plan.properties.location),
    readonly: plan.access === 'read',
    allocate: (queue, byteLength) => extend(plan, queue, byteLength, old),
  };
}

export function grow(queue: Queue, buffer: unknown, byteLength: unknown): CudaBuffer {
  const { what, allocation } = operandOf('buffer', buffer);
  const { block } = allocation;
  if (!(buffer instanceof CudaBuffer) || !(block instanceof VirtualBlock) || !block.plan) {
    throw wrongValue(what, 'a whole buffer that a VirtualMemoryResource allocated', buffer);
  }
  const size = checkInteger('byteLength', byteLength, allocation.byteLength);
  const { resource } = allocation;
  if (resource && 'closed' in resource && resource.closed) throw closedError('The resource');
  queue.checkUsable();
  queue.use(allocation, what);
  // Making room must not take the old one away, though the caller may have dropped it.
  const release = allocation.retain();
  try {
    const allocator = { ...virtualAllocator(block.plan, block), resource };
    return new CudaBuffer(new Allocation(queue, size, undefined, allocator));
  } finally {
    release();
  }
}

/** The driver maps a chunk only at its true size, which is the check on what was claimed. */
export function importChunks(who: Access, shared: readonly SharedChunk[]): VirtualBlock {
  const chunks: Chunk[] = [];
  const size = shared.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  let reservation: Reservation | undefined;
  try {
    for (const each of shared) chunks.push(Chunk.import(each));
    const locations = chunks.map(
      ({ handle }) => cuMemGetAllocationPropertiesFromHandle(handle).location,
    );
    reservation = new Reservation(size, {}, size);
    for (const [i, chunk] of chunks.entries()) {
      reservation.append(chunk, accessList(who, locations[i] as CUmemLocation));
    }
    const kind = locations.map(kindAt).includes('device') ? 'device' : 'pinned';
    return new VirtualBlock(reservation, size, kind, who);
  } catch (error) {
    reservation?.release(size);
    if (!hasCode(error, 'CUDA_ERROR_NOT_SUPPORTED', 'CUDA_ERROR_INVALID_VALUE')) throw error;
    throw damaged('a chunk is not GPU memory of the size that it claims', error);
  } finally {
    for (const chunk of chunks) chunk.release();
  }
}
