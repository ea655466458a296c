import { checkArray, checkInteger, checkOptions } from '../common/checks.js';
import { outOfRange, show, withCode, wrongValue } from '../common/errors.js';

/** Where the elements of a view lie, in bytes from the start of its memory. */
export interface Layout {
  readonly shape: readonly number[];
  readonly byteStrides: readonly number[];
  readonly byteOffset: number;
}

/** A range along one axis, as in Python: negative bounds count from the end, and are clamped. */
export interface Range {
  /** The first index. */
  readonly start?: number;
  /** The index to stop before. */
  readonly stop?: number;
  /** The distance between indices: 1 by default, and negative to reverse. */
  readonly step?: number;
}

/** The extents of an array, or one number for one axis. */
export type Shape = number | readonly number[];

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, extent) => size * extent, 1);
}

export function checkSigned(what: string, value: unknown): number {
  return checkInteger(what, value, Number.MIN_SAFE_INTEGER);
}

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
  return shape.map((_, axis) => sizeOf(shape.slice(axis + 1)) * itemSize);
}

export function isDense({ shape, byteStrides }: Omit<Layout, 'byteOffset'>, item: number): boolean {
  if (shape.includes(0)) return true;
  return denseStrides(shape, item).every((dense, i) => shape[i] === 1 || byteStrides[i] === dense);
}

export function checkBounds(layout: Layout, itemSize: number, byteLength: number): void {
  const { shape, byteStrides, byteOffset } = layout;
  const empty = shape.includes(0);
  const reaches = empty ? [] : byteStrides.map((stride, i) => stride * ((shape[i] as number) - 1));
  const first = reaches.reduce((sum, reach) => sum + Math.min(reach, 0), byteOffset);
  const last = reaches.reduce((sum, reach) => sum + Math.max(reach, 0), byteOffset);
  const end = empty ? last : last + itemSize;
  if (first < 0 || end > byteLength) {
    const message = `The view reaches from byte ${first} to ${end} of ${byteLength} bytes of memory`;
    throw withCode('ERR_OUT_OF_RANGE', new RangeError(message));
  }
}

function resolveIndex(what: string, index: unknown, extent: number): number {
  const checked = checkInteger(what, index, -extent, extent - 1);
  return checked < 0 ? checked + extent : checked;
}

function resolveRange(
  range: Range,
  extent: number,
): { start: number; step: number; count: number } {
  checkOptions('a range', range, ['start', 'stop', 'step']);
  const step = checkSigned('step', range.step ?? 1);
  if (step === 0) throw outOfRange('step', 'other than 0', step);
  const [lowest, highest] = step > 0 ? [0, extent] : [-1, extent - 1];
  const bound = (what: string, given: number | undefined, otherwise: number): number => {
    if (given === undefined) return otherwise;
    const index = checkSigned(what, given) < 0 ? given + extent : given;
    return Math.min(Math.max(index, lowest), highest);
  };
  const start = bound('start', range.start, step > 0 ? lowest : highest);
  const stop = bound('stop', range.stop, step > 0 ? highest : lowest);
  return { start, step, count: Math.max(Math.ceil((stop - start) / step), 0) };
}

export function sliced(layout: Layout, selectors: readonly (number | Range)[]): Layout {
  if (selectors.length > layout.shape.length) {
    throw outOfRange('The number of indices', `at most ${layout.shape.length}`, selectors.length);
  }
  const shape: number[] = [];
  const byteStrides: number[] = [];
  let { byteOffset } = layout;
  layout.shape.forEach((extent, axis) => {
    const stride = layout.byteStrides[axis] as number;
    const selector = axis < selectors.length ? (selectors[axis] as number | Range) : {};
    if (typeof selector !== 'object') {
      byteOffset += resolveIndex(`The index on axis ${axis}`, selector, extent) * stride;
      return;
    }
    const { start, step, count } = resolveRange(selector, extent);
    byteOffset += start * stride;
    shape.push(count);
    byteStrides.push(count > 1 ? stride * step : stride);
  });
  return { shape, byteStrides, byteOffset: shape.includes(0) ? layout.byteOffset : byteOffset };
}

export function permuted({ shape, byteStrides, byteOffset }: Layout, axes: unknown): Layout {
  const order = checkArray('axes', axes, (what, axis) => resolveIndex(what, axis, shape.length));
  if (order.length !== shape.length || new Set(order).size !== shape.length) {
    throw wrongValue('axes', `an ordering of all ${shape.length} axes`, axes);
  }
  return {
    shape: order.map((axis) => shape[axis] as number),
    byteStrides: order.map((axis) => byteStrides[axis] as number),
    byteOffset,
  };
}

export function reshaped(layout: Layout, itemSize: number, target: unknown): Layout {
  const shape = checkShape(target, itemSize);
  if (sizeOf(shape) !== sizeOf(layout.shape)) {
    throw outOfRange('shape', `of ${sizeOf(layout.shape)} elements`, target);
  }
  if (!isDense(layout, itemSize)) {
    throw withCode('ERR_NOT_CONTIGUOUS', new TypeError('Only a contiguous view can be reshaped'));
  }
  return { shape, byteStrides: denseStrides(shape, itemSize), byteOffset: layout.byteOffset };
}

export function broadcast(layout: Layout, itemSize: number, target: unknown): Layout {
  const shape = checkShape(target, itemSize);
  const added = shape.length - layout.shape.length;
  if (added < 0 || layout.shape.some((extent, i) => extent !== 1 && extent !== shape[added + i])) {
    throw outOfRange('shape', `one that ${show(layout.shape)} can be broadcast to`, target);
  }
  const byteStrides = shape.map((extent, axis) =>
    layout.shape[axis - added] === extent ? (layout.byteStrides[axis - added] as number) : 0,
  );
  return { shape, byteStrides, byteOffset: layout.byteOffset };
}
