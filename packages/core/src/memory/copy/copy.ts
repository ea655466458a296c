import type { Queue } from '../../context/queue.js';
import type { Consumer } from '../../context/resource.js';
import { denseLayout, spanOf } from '../../views/layout.js';
import type { Region } from '../../views/region.js';
import { Allocation } from '../allocation.js';
import { CudaBuffer } from '../buffer.js';
import { chosenAllocator } from '../default-allocator.js';
import { type DeviceArray, newArray } from '../device-array.js';
import { operandOf } from '../operand.js';
import { type End, endOf, enqueueCopy } from './enqueue.js';
import { fit, type Side } from './fit.js';
import type { Sink } from './sink.js';

export function cudaSide(what: string, value: unknown): Side {
  return { what, value, region: operandOf(what, value).region };
}

export function use(consumer: Consumer, what: string, region: Region): void {
  consumer.use(region.device as Allocation, what);
}

/** By address, since the same memory can be imported twice. */
export function spansMeet(a: Region, b: Region): boolean {
  // A buffer that has moved as it grew has its bytes at two addresses.
  if (a.device && b.device && (a.device as Allocation).mirrors(b.device as Allocation)) return true;
  const bounds = (region: Region): [bigint, bigint] => {
    const [{ base }, { start, end }] = [endOf(region), spanOf(region, region.itemSize)];
    return [base + BigInt(start), base + BigInt(end)];
  };
  const [[aStart, aEnd], [bStart, bEnd]] = [bounds(a), bounds(b)];
  return aStart < bEnd && bStart < aEnd;
}

/** Between regions of one shape, which the sink is ready to use. They may overlap. */
export function copyRegion(sink: Sink, from: Region, to: Region): void {
  const { shape, itemSize, byteLength } = to;
  if (byteLength === 0) return;
  if (!spansMeet(from, to)) return enqueueCopy(sink, endOf(from), endOf(to), itemSize);
  if (from.address === to.address && from.byteStrides.join() === to.byteStrides.join()) return;
  sink.withScratch(byteLength, (base) => {
    const between: End = { base, layout: denseLayout(shape, itemSize), isPinned: false };
    enqueueCopy(sink, endOf(from), between, itemSize);
    enqueueCopy(sink, between, endOf(to), itemSize);
  });
}

export function copy(sink: Sink, source: unknown, destination: unknown): void {
  const [from, to] = fit(cudaSide('source', source), cudaSide('destination', destination));
  sink.checkUsable();
  use(sink, 'source', from);
  use(sink, 'destination', to);
  copyRegion(sink, from, to);
}

/** Makes contiguous device memory like a region, and has `fill` copy into it. */
export function copyToNew(
  queue: Queue,
  { type, shape, byteLength }: Region,
  fill: (made: CudaBuffer | DeviceArray) => void,
): unknown {
  queue.checkUsable();
  const made = type
    ? newArray(queue, shape, type.dtype, 'arbitrary')
    : new CudaBuffer(new Allocation(queue, byteLength, undefined, chosenAllocator(queue)));
  try {
    fill(made);
    return made;
  } catch (error) {
    made.close();
    throw error;
  }
}
