import { cuMemsetD8Async } from '@cuda-ts/bindings/driver';
import { Allocation } from '../allocation/allocation.js';
import type { Allocator } from '../allocation/block.js';
import { debugAllocator } from '../allocation/debug-allocator.js';
import { withCode } from '../common/errors.js';
import { undoOnError } from '../common/lifetime.js';
import type { DriverStream } from '../context/driver-stream.js';
import { type DType, elementType } from '../views/dtype.js';
import { checkShape, denseLayout, sizeOf } from '../views/layout.js';
import { Region, regionOf } from '../views/region.js';
import { StridedMemoryView } from '../views/view.js';
import { type CloseOptions, CudaBuffer, newBuffer } from './buffer.js';

/**
 * An array in CUDA memory, which it owns. Its views are valid until it is closed.
 * @example
 * ```ts
 * const grid = stream.zeros([64, 16], 'int32');
 * stream.fill(grid.slice(0), 7); // the first row
 * const values = await stream.download(grid); // Int32Array
 * grid.close();
 * ```
 * @see docs/memory.md
 */
export class DeviceArray<D extends DType = DType> extends StridedMemoryView<D> {
  readonly #buffer: CudaBuffer;

  /** @hidden */
  constructor(region: Region) {
    super(region);
    this.#buffer = region.source.owner as CudaBuffer;
  }

  /** The same memory without a type. */
  get buffer(): CudaBuffer {
    return this.#buffer;
  }

  /** The device address of its first element. */
  override get address(): bigint {
    return this.#buffer.address + BigInt(this.byteOffset);
  }

  /** Frees it once the work that was queued with it, on any stream, is over. */
  close(options?: CloseOptions): void {
    this.#buffer.close(options);
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }
}

/** For `'awaited'` and `'output'`, see {@link Initializer}. */
export function newArray<D extends DType>(
  stream: DriverStream,
  shape: unknown,
  dtype: D,
  allocator: Allocator,
  contents?: 'zeros' | 'awaited' | 'output',
): DeviceArray<D> {
  const type = elementType('dtype', dtype);
  const extents = checkShape(shape, type.itemSize);
  const byteLength = sizeOf(extents) * type.itemSize;
  const clear = (address: bigint): void => cuMemsetD8Async(address, 0, byteLength, stream.handle);
  stream.checkUsable();
  if (contents === 'zeros' && allocator.readonly) {
    throw withCode('ERR_READ_ONLY', new TypeError("The resource's memory is read-only"));
  }
  const allocation = new Allocation(
    stream,
    byteLength,
    debugAllocator(allocator, type.itemSize),
    contents === 'zeros' ? clear : contents,
  );
  const { source, readonly } = regionOf(new CudaBuffer(allocation)) as Region;
  return new DeviceArray(new Region(source, type, denseLayout(extents, type.itemSize), readonly));
}

/** Makes contiguous memory with the type and shape of a region, and has `fill` write it. */
export function newLike(
  stream: DriverStream,
  { type, shape, byteLength }: Region,
  allocator: Allocator,
  fill: (made: CudaBuffer | DeviceArray) => unknown,
): CudaBuffer | DeviceArray {
  const made = type
    ? newArray(stream, shape, type.dtype, allocator)
    : newBuffer(stream, byteLength, allocator);
  undoOnError(
    () => made.close(),
    () => fill(made),
  );
  return made;
}
