import { cuMemsetD8Async } from '@cuda-ts/bindings/driver';
import type { Queue } from '../context/queue.js';
import { type DType, elementType } from '../views/dtype.js';
import { checkShape, denseStrides, sizeOf } from '../views/layout.js';
import { Region, regionOf } from '../views/region.js';
import { StridedMemoryView } from '../views/view.js';
import { Allocation } from './allocation.js';
import { CudaBuffer } from './buffer.js';

/** A contiguous array in device memory, which it owns. Its views are valid until it is closed. */
export class DeviceArray<D extends DType = DType> extends StridedMemoryView<D> {
  readonly #buffer: CudaBuffer;

  /** @internal */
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
    return this.#buffer.address;
  }

  /** Frees it once the work that was queued with it, on any stream, is over. */
  close(): void {
    this.#buffer.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }
}

export function emptyArray<D extends DType>(
  queue: Queue,
  shape: unknown,
  dtype: D,
): DeviceArray<D> {
  const type = elementType('dtype', dtype);
  const extents = checkShape(shape, type.itemSize);
  queue.checkUsable();
  const buffer = new CudaBuffer(new Allocation(queue, sizeOf(extents) * type.itemSize));
  const { source } = regionOf(buffer) as Region;
  const layout = {
    shape: extents,
    byteStrides: denseStrides(extents, type.itemSize),
    byteOffset: 0,
  };
  return new DeviceArray(new Region(source, type, layout, false));
}

export function zeroedArray<D extends DType>(
  queue: Queue,
  shape: unknown,
  dtype: D,
): DeviceArray<D> {
  const array = emptyArray(queue, shape, dtype);
  if (array.byteLength === 0) return array;
  try {
    queue.context.run(() => cuMemsetD8Async(array.address, 0, array.byteLength, queue.handle));
    return array;
  } catch (error) {
    array.close();
    throw error;
  }
}
