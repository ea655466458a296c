import { checkArray, checkInteger } from '../common/checks.js';
import { outOfRange, withCode, wrongValue } from '../common/errors.js';

/** Where the elements of a view lie, in bytes from the start of its memory. */
export interface Layout {
  readonly shape: readonly number[];
  readonly byteStrides: readonly number[];
  readonly byteOffset: number;
}

/** A run of bytes, counted from the start of a view's memory. */
export interface ByteSpan {
  /** The first byte. */
  readonly start: number;
  /** The byte after the last. */
  readonly end: number;
}

/** The extents of an array, or one number for one axis. */
export type Shape = number | readonly number[];

/** The number of elements. */
export function sizeOf(shape: readonly number[]): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis] as number;
  return size;
}

/** Whether both have the same extents. */
export function isSameShape(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

export function checkSigned(what: string, value: unknown): number {
  return checkInteger(what, value, Number.MIN_SAFE_INTEGER);
}

/** Returns the extents of a {@link Shape}, whose elements take `itemSize` bytes each. */
export function checkShape(shape: unknown, itemSize: number): number[] {
  const extents =
    typeof shape === 'number'
      ? [checkInteger('shape', shape)]
      : checkArray('shape', shape, checkInteger);
  if (!Number.isSafeInteger(sizeOf(extents) * itemSize)) {
    throw outOfRange('shape', 'of fewer than 2^53 bytes', shape);
  }
  return extents;
}

/** The strides of a dense array whose last axis varies fastest. */
export function denseStrides(shape: readonly number[], itemSize: number): number[] {
  const strides = Array<number>(shape.length);
  for (let axis = shape.length - 1, stride = itemSize; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= shape[axis] as number;
  }
  return strides;
}

export function denseLayout(shape: readonly number[], itemSize: number, byteOffset = 0): Layout {
  return { shape, byteStrides: denseStrides(shape, itemSize), byteOffset };
}

export function isDense({ shape, byteStrides }: Omit<Layout, 'byteOffset'>, item: number): boolean {
  for (let axis = shape.length - 1, stride = item; axis >= 0; axis--) {
    const extent = shape[axis] as number;
    if (extent !== 1 && byteStrides[axis] !== stride) return shape.includes(0);
    stride *= extent;
  }
  return true;
}

export function spanOf({ shape, byteStrides, byteOffset }: Layout, itemSize: number): ByteSpan {
  if (shape.includes(0)) return { start: byteOffset, end: byteOffset };
  const reaches = byteStrides.map((stride, i) => stride * ((shape[i] as number) - 1));
  return {
    start: reaches.reduce((sum, reach) => sum + Math.min(reach, 0), byteOffset),
    end: reaches.reduce((sum, reach) => sum + Math.max(reach, 0), byteOffset) + itemSize,
  };
}

export function checkBounds(layout: Layout, itemSize: number, byteLength: number): void {
  const { start, end } = spanOf(layout, itemSize);
  if (start < 0 || end > byteLength) {
    const message = `The view reaches from byte ${start} to ${end} of ${byteLength} bytes of memory`;
    throw withCode('ERR_OUT_OF_RANGE', new RangeError(message));
  }
}

/** Checks one stride for each axis, and gives them in bytes. */
export function checkStrides(strides: unknown, shape: readonly number[], unit: number): number[] {
  const checked = checkArray('strides', strides, checkSigned);
  if (checked.length !== shape.length) {
    throw wrongValue('strides', `an array of ${shape.length}, one for each axis`, strides);
  }
  return checked.map((stride) => stride * unit);
}

/** Where axes interleave, the offsets of up to this many elements are compared one by one. */
const maxToEnumerate = 65536;

/** Whether two elements share a byte. It errs towards true for a large layout whose axes interleave. */
export function mayOverlap({ shape, byteStrides }: Layout, itemSize: number): boolean {
  if (shape.includes(0)) return false;
  const axes = shape
    .map((extent, axis) => ({ extent, stride: Math.abs(byteStrides[axis] as number) }))
    .filter(({ extent }) => extent > 1)
    .sort((a, b) => a.stride - b.stride);
  let covered = itemSize;
  const nests = axes.every(({ extent, stride }) => {
    const clears = stride >= covered;
    covered += stride * (extent - 1);
    return clears;
  });
  if (nests || sizeOf(shape) > maxToEnumerate) return !nests;
  let offsets = [0];
  for (const { extent, stride } of axes) {
    offsets = offsets.flatMap((base) =>
      Array.from({ length: extent }, (_, i) => base + i * stride),
    );
  }
  return Float64Array.from(offsets)
    .sort()
    .some((offset, i, sorted) => offset - (sorted[i - 1] ?? -Infinity) < itemSize);
}
