import { show } from '../common/errors.js';
import type { ElementType } from '../views/dtype.js';
import { denseLayout, type Layout, sizeOf } from '../views/layout.js';
import { HeaderError } from './errors.js';

/** An array as a file holds it, with no gaps. */
export interface StoredArray {
  /** Of its first byte in the file. */
  readonly position: number;
  readonly byteLength: number;
  /** It may be big-endian. */
  readonly type: ElementType;
  readonly shape: readonly number[];
  readonly isFortranOrder: boolean;
}

/** A stored array, and the little-endian array in C order that it is to become. */
export interface Wanted extends StoredArray {
  readonly result: Pick<StoredArray, 'type' | 'shape'>;
}

/** A layout that visits the elements of the result in the order that they have in the file. */
export function inFileOrder({ shape, type, isFortranOrder }: StoredArray): Layout {
  const layout = denseLayout(shape, type.itemSize);
  if (!isFortranOrder) return layout;
  return { ...layout, shape: shape.toReversed(), byteStrides: layout.byteStrides.toReversed() };
}

/** As many as NumPy allows. */
export const maxRank = 64;

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** Checks a shape from a header. */
export function storedShape(what: string, shape: unknown, itemSize: number): number[] {
  if (!Array.isArray(shape) || shape.length > maxRank || !shape.every(isCount)) {
    throw new HeaderError(`${what} is ${show(shape)}, not a list of up to ${maxRank} extents`);
  }
  // The strides of an empty array must be exact too.
  if (!Number.isSafeInteger(sizeOf(shape.filter((extent) => extent > 0)) * itemSize)) {
    throw new HeaderError(`${what} is ${show(shape)}, which is too large for any array`);
  }
  return shape;
}
