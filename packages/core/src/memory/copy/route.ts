// The order in which a transfer packs its elements, and the host's part in that.
import { addressOf, gather, scatter } from '@cuda-ts/bindings/support';
import { outOfRange, withCode } from '../../common/errors.js';
import type { Queue } from '../../context/queue.js';
import { unnest } from '../../views/composites.js';
import { elementType, type ElementType } from '../../views/dtype.js';
import { denseLayout, isDense, type Layout, spanOf } from '../../views/layout.js';
import { pair, sideOf, type Walk, walkOver } from '../../views/pairing.js';
import { Region } from '../../views/region.js';
import { type Scalar, scalars } from '../../views/scalar.js';
import { decodeValue } from '../../views/values.js';
import { readElement } from '../../views/host-access.js';
import type { Allocation } from '../allocation.js';
import { slabBytes } from '../staging.js';
import { type End, endOf } from './enqueue.js';

/** A transfer that is not empty. Between its ends the elements lie packed, in the device's type. */
export interface Route {
  readonly queue: Queue;
  readonly host: Region;
  readonly walk: Walk;
  readonly allocation: Allocation;
  readonly device: End;
  readonly packed: Layout;
  readonly itemSize: number;
  readonly byteLength: number;
  /** The address of the elements, if on the device they lie packed already. */
  readonly direct: bigint | undefined;
  /** The host's end lies in the allocation too, as a window on it does. */
  readonly isAliased: boolean;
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
  throw withCode('ERR_UNSUPPORTED_DTYPE', new TypeError(message));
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

export function routeBetween(queue: Queue, host: Region, device: Region): Route {
  const [hostLayout, deviceLayout] = inPackedOrder(host, device);
  const { itemSize, byteLength } = device;
  const memory = host.source.host ?? endOf(host).base;
  const end = endOf(device, deviceLayout);
  return {
    queue,
    host,
    walk: walkOver(memory, hostLayout, host.itemSize, conversionOf(host.type, device.type)),
    allocation: device.device as Allocation,
    isAliased: liesIn(host, device.device as Allocation),
    device: end,
    packed: denseLayout(deviceLayout.shape, itemSize),
    itemSize,
    byteLength,
    direct: isDense(deviceLayout, itemSize)
      ? end.base + BigInt(deviceLayout.byteOffset)
      : undefined,
  };
}

function unconvertible(
  { host, walk: { layout, conversion = ['', ''] } }: Route,
  position: number,
): Error {
  const words = Array.from(layout, Number);
  let [byteOffset, rest] = [words[0] as number, position];
  for (let i = words.length - 2; i >= 2; i -= 2) {
    const [extent, stride] = words.slice(i) as [number, number];
    byteOffset += (rest % extent) * stride;
    rest = Math.floor(rest / extent);
  }
  const type = elementType('dtype', conversion[0]);
  const one = new Region(host.source, type, denseLayout([], type.itemSize, byteOffset), true);
  const value = decodeValue(new DataView(readElement(one).buffer), 0, type);
  return outOfRange('Every value in source', `one that ${conversion[1]} can hold`, value);
}

/** Packed bytes that are in a staging block, or are to be. */
export interface Stage {
  readonly staging: bigint;
  readonly offset: number;
  readonly length: number;
}

/** Moves bytes of a stage from `done` on, for half a millisecond. Returns how many are then done. */
export function advance(
  way: 'in' | 'out',
  route: Route,
  { staging, offset, length }: Stage,
  done: number,
): number {
  const { walk } = route;
  const [first, count] = [(offset + done) / walk.packedUnit, (length - done) / walk.packedUnit];
  const moved = (way === 'in' ? gather : scatter)(staging + BigInt(done), walk, first, count);
  if (moved < 0) throw unconvertible(route, -1 - moved);
  return done + moved * walk.packedUnit;
}
