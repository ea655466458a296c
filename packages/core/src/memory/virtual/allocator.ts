import {
  type CUmemAccessDesc,
  type CUmemAllocationProp,
  cuMemGetAllocationPropertiesFromHandle,
  type CUmemLocation,
  CUmemLocationType,
} from '@cuda-ts/bindings/driver';
import { Allocation } from '../../allocation/allocation.js';
import {
  type Allocator,
  type Block,
  checkAllocatesOn,
  type MemoryKind,
} from '../../allocation/block.js';
import { accessFlags, accessFor, onDevice } from '../../allocation/location.js';
import { retryOnOutOfMemory } from '../../allocation/out-of-memory.js';
import { checkInteger } from '../../common/checks.js';
import { closedError, hasCode, wrongValue } from '../../common/errors.js';
import { releaseAfter } from '../../context/after-work.js';
import type { Context } from '../../context/context.js';
import type { DriverStream } from '../../context/driver-stream.js';
import type { Gpu } from '../../context/gpu.js';
import { alignUp } from '../../views/dtype.js';
import { operandOf } from '../../work/operand.js';
import type { StreamScope } from '../../work/scope.js';
import { CudaBuffer } from '../buffer.js';
import { badDescriptor } from '../sharing/errors.js';
import { Chunk, type SharedChunk } from './chunk.js';
import { type ReserveOptions, Reservation } from './reservation.js';

/** Who may use a mapping, and how. */
export interface Access {
  readonly context: Context;
  readonly access: 'read' | 'readWrite';
  readonly peers: readonly Gpu[];
  readonly peerAccess: 'read' | 'readWrite';
}

export interface VirtualPlan extends Access, ReserveOptions {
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
    ...who.peers.map((gpu) => accessFor(gpu, who.peerAccess)),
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

  get physical(): object {
    return this.reservation.physical;
  }

  isAccessibleFrom(gpu: Gpu): boolean {
    return this.#who.peers.includes(gpu);
  }

  free(users: readonly DriverStream[]): void {
    releaseAfter(this.#who.context, users, () => this.reservation.release(this.size));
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
function extend(
  plan: VirtualPlan,
  stream: DriverStream,
  byteLength: number,
  old?: VirtualBlock,
): Block {
  const { context, properties } = plan;
  checkAllocatesOn(context, stream);
  const kind = kindAt(properties.location);
  const access = accessList(plan, properties.location);
  const size = alignUp(byteLength, plan.granularity);
  const missing = size - (old?.size ?? 0);
  const request = { stream, byteLength: missing, kind };
  const added = missing > 0 && retryOnOutOfMemory(request, () => Chunk.create(missing, properties));
  let reservation: Reservation | undefined;
  try {
    // What is mapped after the old bytes is another buffer's.
    if (
      old &&
      (!added || (old.reservation.mapped === old.size && size <= old.reservation.capacity))
    ) {
      (reservation = old.reservation).retain(size);
    } else {
      reservation = retryOnOutOfMemory(
        request,
        () => new Reservation(capacityFor(plan, size), plan, size, old?.physical),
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
    if (added) added.close();
  }
}

export function virtualAllocator(plan: VirtualPlan, old?: VirtualBlock): Allocator {
  return {
    kind: kindAt(plan.properties.location),
    readonly: plan.access === 'read',
    allocate: (stream, byteLength) => extend(plan, stream, byteLength, old),
  };
}

export function grow(scope: StreamScope, buffer: unknown, byteLength: unknown): CudaBuffer {
  const { what, region, allocation } = operandOf('buffer', buffer);
  const { block } = allocation;
  if (!(buffer instanceof CudaBuffer) || !(block instanceof VirtualBlock) || !block.plan) {
    throw wrongValue(what, 'a whole buffer that a VirtualMemoryResource allocated', buffer);
  }
  const size = checkInteger('byteLength', byteLength, allocation.byteLength);
  const { memoryResource: resource } = allocation;
  if (resource && 'closed' in resource && resource.closed) throw closedError('The resource');
  scope.run(() => scope.read(region, what));
  // If memory runs out, the old buffer must not be collected, though the caller may have dropped it.
  const release = allocation.retain();
  try {
    const allocator = { ...virtualAllocator(block.plan, block), resource };
    return new CudaBuffer(new Allocation(scope.stream, size, allocator));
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
    throw badDescriptor('a chunk is not GPU memory of the size that it claims', error);
  } finally {
    for (const chunk of chunks) chunk.close();
  }
}
