import { inspect } from 'node:util';
import {
  checkArray,
  checkBoolean,
  checkInteger,
  checkOneOf,
  checkOptions,
} from '../common/checks.js';
import { closedError, outOfRange, withCode, wrongType, wrongValue } from '../common/errors.js';
import { type DType, elementType, type ElementType, type ValueOf } from './dtype.js';
import {
  broadcast,
  checkBounds,
  checkShape,
  checkSigned,
  denseStrides,
  isDense,
  type Layout,
  permuted,
  type Range,
  reshaped,
  type Shape,
  sizeOf,
  sliced,
} from './layout.js';
import { anyRegionOf, Memory, Region } from './region.js';
import type { DTypeOf, TypedArray } from './typed-arrays.js';
import { decodeValue, encodeValue } from './values.js';

/** How {@link StridedMemoryView.from} reads its source. */
export interface ViewOptions {
  /** By default the source's if that still fits, or else one axis over all after `offset`. */
  readonly shape?: Shape;
  /** In elements. By default, dense with the last axis varying fastest. */
  readonly strides?: readonly number[];
  /** Of the first element, in elements. */
  readonly offset?: number;
  /** Refuse writes through this view, and kernels that take it as a mutable pointer. */
  readonly readonly?: boolean;
}

function layoutWithin(whole: Region, itemSize: number, options: ViewOptions): Layout {
  const byteOffset = checkInteger('offset', options.offset ?? 0) * itemSize;
  const rest = Math.max(whole.byteLength - byteOffset, 0);
  if (options.shape === undefined && rest % itemSize !== 0) {
    throw outOfRange("The source's byte length", `a multiple of ${itemSize}`, whole.byteLength);
  }
  const unchanged = whole.type?.itemSize === itemSize && byteOffset === 0;
  const shape = checkShape(options.shape ?? (unchanged ? whole.shape : rest / itemSize), itemSize);
  const byteStrides =
    options.strides === undefined
      ? denseStrides(shape, itemSize)
      : checkArray('strides', options.strides, checkSigned).map((stride) => stride * itemSize);
  if (byteStrides.length !== shape.length) {
    throw wrongValue('strides', `an array of ${shape.length}, one for each axis`, options.strides);
  }
  checkBounds({ shape, byteStrides, byteOffset }, itemSize, whole.byteLength);
  return { shape, byteStrides, byteOffset: whole.byteOffset + byteOffset };
}

/** An n-dimensional window on host or device memory. Making one copies nothing. */
export class StridedMemoryView<out D extends DType = DType> extends Memory {
  readonly #region: Region;
  readonly #type: ElementType;

  /** @internal */
  constructor(region: Region) {
    if (!(region instanceof Region) || !region.type) {
      throw wrongType('A view', 'made by StridedMemoryView.from() or by a stream', region);
    }
    super(() => region);
    this.#region = region;
    this.#type = region.type;
  }

  /** Views the bytes of a typed array, a buffer or a contiguous view as elements of `dtype`. */
  static from<const D extends DType>(
    source: TypedArray | Memory,
    options: ViewOptions & { readonly dtype: D },
  ): StridedMemoryView<D>;
  /** Views a typed array. */
  static from<A extends TypedArray>(
    source: A,
    options?: ViewOptions,
  ): StridedMemoryView<DTypeOf<A>>;
  /** Views a contiguous view anew, or a buffer as bytes. */
  static from<D extends DType = 'uint8'>(
    source: StridedMemoryView<D> | Memory,
    options?: ViewOptions,
  ): StridedMemoryView<D>;
  static from(source: unknown, options: ViewOptions & { dtype?: DType } = {}): unknown {
    checkOptions('from', options, ['shape', 'strides', 'offset', 'dtype', 'readonly']);
    const whole = anyRegionOf('source', source);
    if (!whole?.contiguous) {
      throw wrongType('source', 'a typed array, a CudaBuffer or a contiguous view', source);
    }
    if (whole.source.device?.closed) throw closedError('source');
    const type = elementType('dtype', options.dtype ?? whole.dtype);
    const readonly = checkBoolean('readonly', options.readonly ?? false) || whole.readonly;
    const layout = layoutWithin(whole, type.itemSize, options);
    return new StridedMemoryView(new Region(whole.source, type, layout, readonly));
  }

  /** The type of its elements. */
  get dtype(): D {
    return this.#type.dtype as D;
  }

  /** Its extent along each axis. */
  get shape(): readonly number[] {
    return this.#region.shape;
  }

  /** The distance between neighbours along each axis, in elements. */
  get strides(): readonly number[] {
    return this.byteStrides.map((stride) => stride / this.#type.itemSize);
  }

  /** The distance between neighbours along each axis, in bytes. */
  get byteStrides(): readonly number[] {
    return this.#region.byteStrides;
  }

  /** Bytes from the start of its memory to its first element. */
  get byteOffset(): number {
    return this.#region.byteOffset;
  }

  /** The number of its elements. */
  get size(): number {
    return sizeOf(this.shape);
  }

  /** The address of its first element. JavaScript memory has none that CUDA could use. */
  get address(): bigint | undefined {
    if (this.closed) throw closedError('The array');
    return this.#region.source.device && this.#region.address;
  }

  /** Whether writing through it is refused. */
  get readonly(): boolean {
    return this.#region.readonly;
  }

  /** Whether it has no gaps, with the last axis (`'C'`) or the first (`'F'`) varying fastest. */
  isContiguous(order: 'C' | 'F' = 'C'): boolean {
    if (checkOneOf('order', order, ['C', 'F']) === 'C') return this.#region.contiguous;
    const reversed = { shape: this.shape.toReversed(), byteStrides: this.byteStrides.toReversed() };
    return isDense(reversed, this.#type.itemSize);
  }

  /** Selects along the leading axes. An index drops its axis, and a range keeps it. */
  slice(...selectors: (number | Range)[]): StridedMemoryView<D> {
    return this.#derive(sliced(this.#region, selectors));
  }

  /** Reorders the axes: `[1, 0]` transposes a matrix. */
  permute(axes: readonly number[]): StridedMemoryView<D> {
    return this.#derive(permuted(this.#region, axes));
  }

  /** The same elements in another shape. The view must be contiguous. */
  reshape(shape: Shape): StridedMemoryView<D> {
    return this.#derive(reshaped(this.#region, this.#type.itemSize, shape));
  }

  /** Repeats it along new axes and those of extent 1. The result is read-only. */
  broadcastTo(shape: Shape): StridedMemoryView<D> {
    return this.#derive(broadcast(this.#region, this.#type.itemSize, shape), true);
  }

  /** Reads one element of host memory. */
  get<T extends DType>(this: StridedMemoryView<T>, ...index: number[]): ValueOf<T> {
    const { buffer, byteOffset, byteLength } = this.#element(index);
    return decodeValue(new DataView(buffer, byteOffset, byteLength), 0, this.#type) as ValueOf<T>;
  }

  /** Writes one element of host memory. A value that is refused changes nothing. */
  set<T extends DType>(
    this: StridedMemoryView<T>,
    value: NoInfer<ValueOf<T, bigint | number>>,
    ...index: number[]
  ): void {
    if (this.readonly) throw withCode('ERR_READ_ONLY', new TypeError('The view is read-only'));
    const bytes = encodeValue(this.#type, value, 'value');
    this.#element(index).set(bytes);
  }

  /** @internal */
  [inspect.custom](): string {
    const notes = [this.#region.source.device ? 'device' : 'host'];
    if (this.readonly) notes.push('read-only');
    if (!this.#region.contiguous) notes.push(`strides [${this.strides.join(', ')}]`);
    if (this.closed) notes.push('closed');
    const shape = this.shape.join(', ');
    return `${this.constructor.name}<${this.#type.name}> [${shape}] (${notes.join(', ')})`;
  }

  #derive(layout: Layout, readonly = this.readonly): StridedMemoryView<D> {
    if (this.closed) throw closedError('The array');
    return new StridedMemoryView(new Region(this.#region.source, this.#type, layout, readonly));
  }

  #element(index: number[]): Uint8Array {
    if (!this.#region.source.host)
      throw wrongValue('The view', 'of host memory', this, 'Download it first');
    if (index.length !== this.shape.length) {
      throw outOfRange('The number of indices', String(this.shape.length), index.length);
    }
    const { byteOffset } = sliced(this.#region, checkArray('index', index, checkSigned));
    return this.#region.hostElement(byteOffset);
  }
}
