import { addressOf, gather, scatter } from '@cuda-ts/bindings/support';
import type { Allocation } from '../allocation/allocation.js';
import { pendingTransfers } from '../allocation/transfers.js';
import { outOfRange, unsupportedDType } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { unnest } from '../views/composites.js';
import { type ElementType, elementType } from '../views/dtype.js';
import { readElement } from '../views/host-access.js';
import { denseLayout, isDense, type Layout, spanOf } from '../views/layout.js';
import { pair, sideOf, type Walk, walkOver } from '../views/pairing.js';
import { Region } from '../views/region.js';
import { type Scalar, scalars } from '../views/scalar.js';
import { decodeValue } from '../views/values.js';
import { type CopyEnd, copyLayout, endOf, needsLoading, packedEnd } from '../work/copy.js';
import type { CopyScope } from '../work/scope.js';
import { slabBytes } from './staging.js';

export type Direction = 'upload' | 'download';

/** A run of the packed bytes, and where in staging memory it lies. */
export interface Chunk {
  readonly staging: bigint;
  readonly offset: number;
  readonly length: number;
}

/** The scalars of which a type is made, if they are all alike, and how they are arranged. */
function scalarsIn(type: ElementType): { scalar: Scalar | undefined; arrangement: string } {
  const { element, shape } = unnest(type, 'and vectors');
  const isComplex = element.form === 'struct' && typeof element.dtype === 'string';
  const part = isComplex ? element.members[0]?.type : element;
  return { scalar: scalars.get(part?.name ?? ''), arrangement: [isComplex, ...shape].join() };
}

export function conversionOf(
  from: Region['type'],
  to: Region['type'],
): [Scalar, Scalar] | undefined {
  if (!from || !to || from.key === to.key) return undefined;
  const [a, b] = [scalarsIn(from), scalarsIn(to)];
  if (a.scalar && b.scalar && a.arrangement === b.arrangement) return [a.scalar, b.scalar];
  const message =
    `dtype cannot turn ${from.name} into ${to.name}. ` +
    'It converts between little-endian scalars, between complex numbers, and between vectors of one length';
  throw unsupportedDType(message);
}

/** The device's order needs no kernel, but the GPU transposes much faster than the CPU. */
function inPackedOrder(host: Region, device: Region): [host: Layout, device: Layout] {
  const byDevice = pair(device, host);
  const reaches = byDevice.axes.map(({ strides }) => Math.abs(strides[1]));
  const crosses = reaches.some((reach) => reach > 0 && reach < (reaches.at(-1) as number));
  if (!crosses || device.byteLength <= slabBytes) return [sideOf(byDevice, 1), sideOf(byDevice, 0)];
  const byHost = pair(host, device);
  return [sideOf(byHost, 0), sideOf(byHost, 1)];
}

function liesIn(host: Region, { kind, address, byteLength }: Allocation): boolean {
  if (kind === 'device') return false;
  const base = host.source.host ? addressOf(host.source.host) : endOf(host).base;
  const { start, end } = spanOf(host, host.itemSize);
  return base + BigInt(start) < address + BigInt(byteLength) && address < base + BigInt(end);
}

/**
 * Between the two ends of a transfer, the elements lie packed in the device's type. This chooses
 * their order, and moves them between that form and each end. The transfer must not be empty.
 */
export class Packing {
  readonly isUpload: boolean;
  readonly allocation: Allocation;
  /** The host's end, if that is pinned or managed. */
  readonly hostAllocations: readonly Allocation[];
  readonly byteLength: number;
  readonly itemSize: number;
  /** Whether the device's end is pinned memory. */
  readonly isPinned: boolean;
  /** The device's end, if it lies packed already and the host's end is no part of the same memory. */
  readonly directAddress: bigint | undefined;
  readonly #host: Region;
  readonly #walk: Walk;
  readonly #device: CopyEnd;
  readonly #isDense: boolean;

  constructor(direction: Direction, host: Region, device: Region) {
    const [hostLayout, layout] = inPackedOrder(host, device);
    const memory = host.source.host ?? endOf(host).base;
    this.isUpload = direction === 'upload';
    this.allocation = device.device as Allocation;
    this.hostAllocations = host.device ? [host.device] : [];
    this.byteLength = device.byteLength;
    this.#host = host;
    this.#walk = walkOver(memory, hostLayout, host.itemSize, conversionOf(host.type, device.type));
    this.#device = endOf(device, layout);
    this.itemSize = device.itemSize;
    this.#isDense = isDense(layout, device.itemSize);
    this.isPinned = this.#device.isPinned;
    const isDirect = this.#isDense && !liesIn(host, this.allocation);
    this.directAddress = isDirect ? this.#device.base + BigInt(layout.byteOffset) : undefined;
  }

  /** Moves bytes of a chunk from `done` on, for half a millisecond. Returns how many are then done. */
  move({ staging, offset, length }: Chunk, done: number): number {
    if (this.#host.source.encode?.() === false) return done;
    const walk = this.#walk;
    const [first, count] = [(offset + done) / walk.packedUnit, (length - done) / walk.packedUnit];
    const moved = (this.isUpload ? gather : scatter)(staging + BigInt(done), walk, first, count);
    if (moved < 0) throw this.#unconvertible(-1 - moved);
    return done + moved * walk.packedUnit;
  }

  moveAll(staging: bigint): void {
    const whole = { staging, offset: 0, length: this.byteLength };
    for (let done = 0; done < whole.length;) done = this.move(whole, done);
  }

  /** Queues the copy between the device's end and the packed elements at `packed`. */
  copyOnDevice(scope: CopyScope, packed: bigint, isPinned: boolean): void {
    scope.run(() => copyLayout(scope, ...this.ends(packed, isPinned), this.itemSize));
  }

  /** Whether {@link copyOnDevice} would block, to load the copy kernels. */
  needsLoading(context: Context, packed: bigint, isPinned: boolean): boolean {
    return needsLoading(context, ...this.ends(packed, isPinned), this.itemSize);
  }

  /** Whether the copy on the device can be queued now, with no blocking. */
  canQueueNow(context: Context): boolean {
    if (pendingTransfers.has(this.allocation)) return false;
    return this.#isDense || !this.needsLoading(context, 0n, true);
  }

  /** Those of the copy between the device's end and the packed elements at `packed`. */
  ends(packed: bigint, isPinned: boolean): [from: CopyEnd, to: CopyEnd] {
    const end = packedEnd(packed, this.#device.layout.shape, this.itemSize, isPinned);
    return this.isUpload ? [end, this.#device] : [this.#device, end];
  }

  #unconvertible(position: number): Error {
    const { layout, conversion = ['', ''] } = this.#walk;
    const words = Array.from(layout, Number);
    let [byteOffset, rest] = [words[0] as number, position];
    for (let i = words.length - 2; i >= 2; i -= 2) {
      const [extent, stride] = words.slice(i) as [number, number];
      byteOffset += (rest % extent) * stride;
      rest = Math.floor(rest / extent);
    }
    const type = elementType('dtype', conversion[0]);
    const one = new Region(
      this.#host.source,
      type,
      denseLayout([], type.itemSize, byteOffset),
      true,
    );
    const value = decodeValue(new DataView(readElement(one).buffer), 0, type);
    return outOfRange('Every value in source', `one that ${conversion[1]} can hold`, value);
  }
}
