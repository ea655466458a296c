// What StridedMemoryView.from() accepts. Other libraries' objects are known by their members.
import { types } from 'node:util';
import { checkBoolean, checkInteger, checkOneOf } from '../common/checks.js';
import { closedError, outOfRange, wrongType, wrongValue } from '../common/errors.js';
import { arrowRegion, isArrow } from './arrow.js';
import { type DType, elementType, findElementType } from './dtype.js';
import {
  checkBounds,
  checkShape,
  checkStrides,
  denseLayout,
  denseStrides,
  type Layout,
  type Shape,
  sizeOf,
} from './layout.js';
import { anyRegionOf, Region } from './region.js';
import { isTypedArray, type TypedArray } from './typed-arrays.js';

/** How {@link StridedMemoryView.from} reads its source. */
export interface ViewOptions {
  /** By default the source's if that still fits, or else one axis over all after `offset`. */
  readonly shape?: Shape;
  /** In elements. By default there are no gaps. */
  readonly strides?: readonly number[];
  /** In place of `strides`: whether the last axis varies fastest (`'C'`, the default) or the first. */
  readonly order?: 'C' | 'F';
  /** Of the first element, in elements. */
  readonly offset?: number;
  /** Refuse writes through this view, and kernels that take it as a mutable pointer. */
  readonly readonly?: boolean;
}

/** An array of the `ndarray` package, or one like it. Its strides and offset count elements. */
export type NdArrayLike<A extends TypedArray = TypedArray> = {
  /** The elements. */
  readonly data: A;
  /** Its extents. */
  readonly shape: readonly number[];
  /** Of its first element in `data`. */
  readonly offset?: number;
} & (
  | {
      /** Elements between neighbours along each axis, as `ndarray` spells it. */
      readonly stride: readonly number[];
    }
  | {
      /** The same, as other packages spell it. */
      readonly strides: readonly number[];
    }
);

/** A tensor of ONNX Runtime or Transformers.js. */
export interface TensorLike<Type extends string = string> {
  /** Such as `'float32'`. */
  readonly type: Type;
  /** Its extents. */
  readonly dims: readonly number[];
  /** A typed array of its elements. */
  readonly data: unknown;
}

function asBytes(what: string, value: ArrayBufferLike | DataView): Uint8Array {
  try {
    if (!types.isDataView(value)) return new Uint8Array(value);
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  } catch (error) {
    throw wrongType(what, 'memory that a Uint8Array can show', value, (error as Error).message);
  }
}

export function bytesRegion(what: string, value: unknown): Region | undefined {
  const isBytes = types.isAnyArrayBuffer(value) || types.isDataView(value);
  return anyRegionOf(what, isBytes ? asBytes(what, value) : value);
}

function dataOf({ data }: Record<string, unknown>): Region {
  if (!isTypedArray(data)) throw wrongType('source.data', 'a typed array', data);
  return Region.ofTypedArray('source.data', data);
}

function ndArrayRegion(array: Record<string, unknown>): Region {
  const whole = dataOf(array);
  const shape = checkShape(array.shape, whole.itemSize);
  const byteStrides = checkStrides(array.stride ?? array.strides, shape, whole.itemSize);
  // Slicing can leave an empty array's offset anywhere.
  const offset = shape.includes(0) ? 0 : checkInteger('source.offset', array.offset ?? 0);
  const layout = { shape, byteStrides, byteOffset: offset * whole.itemSize };
  checkBounds(layout, whole.itemSize, whole.byteLength);
  return new Region(whole.source, whole.type, layout, false);
}

function tensorRegion(tensor: Record<string, unknown>): Region {
  const type = findElementType(tensor.type);
  if (!type) throw wrongValue('source.type', "a dtype such as 'float32'", tensor.type);
  const whole = dataOf(tensor);
  const bits = { bool: 'uint8', float16: 'uint16', bfloat16: 'uint16' }[type.name];
  if (whole.type !== type && whole.dtype !== bits) {
    throw wrongType('source.data', `an array of ${type.name}`, whole.source.host);
  }
  const shape = checkShape(tensor.dims, type.itemSize);
  if (sizeOf(shape) !== whole.shape[0]) {
    throw outOfRange('source.dims', `of ${whole.shape[0]} elements`, shape);
  }
  return new Region(whole.source, type, denseLayout(shape, type.itemSize), false);
}

function wholeRegion(source: unknown): Region {
  const plain = bytesRegion('source', source);
  if (plain) return plain;
  if (typeof source === 'object' && source !== null) {
    const object = source as Record<string, unknown>;
    if (isArrow(object)) return arrowRegion(object);
    if ('dims' in object) return tensorRegion(object);
    if ('stride' in object || 'strides' in object) return ndArrayRegion(object);
  }
  const expected = 'a typed array, a buffer, a view, an ndarray, a tensor or an Arrow column';
  throw wrongType('source', expected, source);
}

function layoutWithin(whole: Region, itemSize: number, options: ViewOptions): Layout {
  const { shape: given, strides, order, offset = 0 } = options;
  const byteOffset = checkInteger('offset', offset) * itemSize;
  const unchanged = whole.itemSize === itemSize && byteOffset === 0;
  if (unchanged && [given, strides, order].every((each) => each === undefined)) return whole;
  if (!whole.contiguous) {
    throw wrongType('source', 'contiguous, to be given another layout', { shape: whole.shape });
  }
  const rest = Math.max(whole.byteLength - byteOffset, 0);
  if (given === undefined && rest % itemSize !== 0) {
    throw outOfRange("The source's byte length", `a multiple of ${itemSize}`, whole.byteLength);
  }
  const shape = checkShape(given ?? (unchanged ? whole.shape : rest / itemSize), itemSize);
  let byteStrides = denseStrides(shape, itemSize);
  if (strides !== undefined) {
    if (order !== undefined) throw wrongValue('order', 'left out where there are strides', order);
    byteStrides = checkStrides(strides, shape, itemSize);
  } else if (checkOneOf('order', order ?? 'C', ['C', 'F']) === 'F') {
    byteStrides = denseStrides(shape.toReversed(), itemSize).reverse();
  }
  checkBounds({ shape, byteStrides, byteOffset }, itemSize, whole.byteLength);
  return { shape, byteStrides, byteOffset: whole.byteOffset + byteOffset };
}

export function viewedRegion(source: unknown, options: ViewOptions & { dtype?: DType }): Region {
  const whole = wholeRegion(source);
  if (whole.storage?.closed) throw closedError('source');
  const type = elementType('dtype', options.dtype ?? whole.dtype);
  const readonly = checkBoolean('readonly', options.readonly ?? false) || whole.readonly;
  return new Region(whole.source, type, layoutWithin(whole, type.itemSize, options), readonly);
}
