// Copies of which an end may be a texture array.
import { type CUDA_MEMCPY3D, CUmemorytype } from '@cuda-ts/bindings/driver';
import { closedError, show, wrongType, wrongValue } from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { copy as copyMemory, cudaSide, use } from '../memory/copy/copy.js';
import { type End, endOf, enqueueCopy } from '../memory/copy/enqueue.js';
import { checkDestination, fit, type Side } from '../memory/copy/fit.js';
import { QueueSink, type Sink } from '../memory/copy/sink.js';
import { defaultAllocator } from '../memory/default-allocator.js';
import { type DeviceArray, newArray } from '../memory/device-array.js';
import { denseLayout, isDense } from '../views/layout.js';
import { Region, regionOf } from '../views/region.js';
import { ArrayState, texelsOf } from './array.js';
import { descriptorOf, type Geometry } from './geometry.js';

/** Undefined for anything that is neither an array nor a mipmap. */
export function arrayIn(what: string, value: unknown): ArrayState | undefined {
  const texels = texelsOf.get(value as object);
  if (texels && !(texels instanceof ArrayState)) {
    throw wrongType(what, 'one level of a MipmappedArray', value, 'Pass mipmap.level(n)');
  }
  if (texels?.closed) throw closedError(what);
  return texels;
}

/**
 * An array as the end of a copy, with a region that has a shape and a type but no memory. Against
 * elements of a channel's type, the channels are one more axis.
 */
export function arraySide(
  what: string,
  value: unknown,
  array: ArrayState,
  other: Region['type'],
): Side {
  const { shape, format } = array.geometry;
  const byChannel = format.type !== format.channel && other?.key === format.channel.key;
  const type = byChannel ? format.channel : format.type;
  const layout = denseLayout(byChannel ? [...shape, format.channels] : shape, type.itemSize);
  const source = { device: undefined, host: undefined, owner: array };
  return { what, value, region: new Region(source, type, layout, array.readonly) };
}

interface Rows {
  readonly address: bigint;
  readonly pitch: number;
  /** From one plane to the next. */
  readonly rowsPerPlane: number;
}

function extentOf(geometry: Geometry): { WidthInBytes: number; Height: number; Depth: number } {
  const { Width, Height, Depth } = descriptorOf(geometry);
  const WidthInBytes = Width * geometry.format.type.itemSize;
  return { WidthInBytes, Height: Height || 1, Depth: Depth || 1 };
}

function packedRows(geometry: Geometry, address: bigint): Rows {
  const { WidthInBytes, Height } = extentOf(geometry);
  return { address, pitch: WidthInBytes, rowsPerPlane: Height };
}

/** Undefined if the driver cannot step through the region. */
function rowsOf(geometry: Geometry, region: Region): Rows | undefined {
  const packed = packedRows(geometry, region.address);
  if (region.contiguous) return packed;
  const outer = geometry.shape.length - 1;
  const row = { shape: region.shape.slice(outer), byteStrides: region.byteStrides.slice(outer) };
  if (outer > 2 || !isDense(row, region.itemSize)) return undefined;
  const [pitch = 0, plane] = region.byteStrides.slice(0, outer).toReversed();
  const rowsPerPlane = plane === undefined ? packed.rowsPerPlane : plane / pitch;
  const nests = pitch >= packed.pitch && rowsPerPlane >= packed.rowsPerPlane;
  const suits = nests && pitch < 2 ** 31 && Number.isInteger(rowsPerPlane);
  return suits ? { address: region.address, pitch, rowsPerPlane } : undefined;
}

function copyBox(sink: Sink, from: ArrayState | Rows, to: ArrayState | Rows): void {
  const { CU_MEMORYTYPE_ARRAY: array, CU_MEMORYTYPE_UNIFIED: memory } = CUmemorytype;
  const box: CUDA_MEMCPY3D.Init = {
    ...extentOf(((from instanceof ArrayState ? from : to) as ArrayState).geometry),
    ...(from instanceof ArrayState
      ? { srcMemoryType: array, srcArray: from.handle }
      : {
          srcMemoryType: memory,
          srcDevice: from.address,
          srcPitch: from.pitch,
          srcHeight: from.rowsPerPlane,
        }),
    ...(to instanceof ArrayState
      ? { dstMemoryType: array, dstArray: to.handle }
      : {
          dstMemoryType: memory,
          dstDevice: to.address,
          dstPitch: to.pitch,
          dstHeight: to.rowsPerPlane,
        }),
  };
  sink.context.run(() => sink.copyBox(box));
}

/** Copies in to or out of an array. The region has its shape, and the sink is ready to use both. */
export function copyTexels(sink: Sink, way: 'in' | 'out', array: ArrayState, region: Region): void {
  const copyRows = (rows: Rows): void =>
    way === 'in' ? copyBox(sink, rows, array) : copyBox(sink, array, rows);
  const rows = rowsOf(array.geometry, region);
  if (rows) return copyRows(rows);
  const { shape, itemSize, byteLength } = region;
  sink.withScratch(byteLength, (base) => {
    const packed: End = { base, layout: denseLayout(shape, itemSize), isPinned: false };
    if (way === 'in') enqueueCopy(sink, endOf(region), packed, itemSize);
    copyRows(packedRows(array.geometry, base));
    if (way === 'out') enqueueCopy(sink, packed, endOf(region), itemSize);
  });
}

function copyBetweenArrays(sink: Sink, from: Side, to: Side): void {
  const [source, target] = [from, to].map(({ region }) => region.source.owner) as [
    ArrayState,
    ArrayState,
  ];
  checkDestination(to);
  const likeness = ({ geometry: { shape, format, layered, cubemap } }: ArrayState): string =>
    [format.type.key, layered, cubemap, ...shape].join();
  if (likeness(source) !== likeness(target)) {
    throw wrongValue(
      to.what,
      `of the same type, shape and layers as ${show(from.value)}`,
      to.value,
    );
  }
  sink.checkUsable();
  sink.use(source, from.what);
  sink.use(target, to.what);
  if (source !== target) copyBox(sink, source, target);
}

/** The type and shape of what is to be copied. */
export function sourceRegion(source: unknown): Region {
  const array = arrayIn('source', source);
  return (array ? arraySide('source', source, array, undefined) : cudaSide('source', source))
    .region;
}

/** Any copy on the device: between memory, between texture arrays, or from one to the other. */
export function copy(sink: Sink, source: unknown, destination: unknown): void {
  const [from, to] = [arrayIn('source', source), arrayIn('destination', destination)];
  if (!from && !to) return copyMemory(sink, source, destination);
  const sideOf = (
    what: string,
    value: unknown,
    array: ArrayState | undefined,
    other: unknown,
  ): Side => (array ? arraySide(what, value, array, regionOf(other)?.type) : cudaSide(what, value));
  const sides = [
    sideOf('source', source, from, destination),
    sideOf('destination', destination, to, source),
  ] as const;
  if (from && to) return copyBetweenArrays(sink, ...sides);

  const [read, written] = fit(...sides);
  sink.checkUsable();
  if (from) sink.use(from, 'source');
  else use(sink, 'source', read);
  if (to) sink.use(to, 'destination');
  else use(sink, 'destination', written);
  if (to) copyTexels(sink, 'in', to, read);
  else copyTexels(sink, 'out', from as ArrayState, written);
}

/** Never from `device.memoryResource`, whose code could close the array that it is for. */
export function scratchLike(queue: Queue, { shape, dtype }: Region): DeviceArray {
  return newArray(queue, shape, dtype, 'arbitrary', defaultAllocator);
}

/** Queues a copy of an array into scratch memory, which has the shape and type of `like`. */
export function copyOut(queue: Queue, array: ArrayState, like: Region): DeviceArray {
  queue.checkUsable();
  queue.use(array, 'source');
  const made = scratchLike(queue, like);
  try {
    copyTexels(new QueueSink(queue), 'out', array, regionOf(made) as Region);
    return made;
  } catch (error) {
    made.close();
    throw error;
  }
}
