import { type AbortOptions, checkInteger, checkOptions, isRecord } from '../../common/checks.js';
import { runAsync } from '../../common/steps.js';
import { Allocation } from '../../memory/allocation.js';
import { type BufferSlice, CudaBuffer } from '../../memory/buffer.js';
import { copy, copyToNew } from '../../memory/copy/copy.js';
import { fill } from '../../memory/copy/fill.js';
import { loadKernels } from '../../memory/copy/kernels.js';
import { QueueSink } from '../../memory/copy/sink.js';
import { copyBatch } from '../../memory/copy-batch.js';
import { type DeviceArray, newArray } from '../../memory/device-array.js';
import { discard, prefetch } from '../../memory/managed.js';
import { operandOf } from '../../memory/operand.js';
import { grow } from '../../memory/virtual/allocator.js';
import type { DType, ValueOf } from '../../views/dtype.js';
import type { Shape } from '../../views/layout.js';
import type { TypedArray } from '../../views/typed-arrays.js';
import type { StridedMemoryView } from '../../views/view.js';
import {
  copyAttributesOf,
  type CopyOptions,
  type DiscardOptions,
  locationOf,
  type MemoryLocation,
  oneOrEach,
} from '../memory-options.js';
import { type AllocateOptions, allocatorFor } from '../resources/custom.js';
import { queueOf, StreamOrdering, usableQueueOf } from './ordering.js';

/** Memory on a GPU. */
export type DeviceData = BufferSlice | StridedMemoryView;

/** The part of a {@link Stream} that allocates, copies and fills CUDA memory. */
export abstract class StreamMemory extends StreamOrdering {
  /** Allocates untyped memory, whose contents are arbitrary. */
  allocate(byteLength: number, options?: AllocateOptions): CudaBuffer {
    const allocator = allocatorFor('allocate', options, this);
    checkInteger('byteLength', byteLength);
    return new CudaBuffer(new Allocation(usableQueueOf(this), byteLength, undefined, allocator));
  }

  /** Allocates an array whose contents are arbitrary. */
  empty<const D extends DType>(shape: Shape, dtype: D, options?: AllocateOptions): DeviceArray<D> {
    return newArray(queueOf(this), shape, dtype, 'arbitrary', allocatorFor('empty', options, this));
  }

  /** Allocates an array, and queues the work of filling it with zeros. */
  zeros<const D extends DType>(shape: Shape, dtype: D, options?: AllocateOptions): DeviceArray<D> {
    return newArray(queueOf(this), shape, dtype, 'zeros', allocatorFor('zeros', options, this));
  }

  /**
   * A longer buffer that begins with the same memory as one from a {@link VirtualMemoryResource},
   * at the same address if its reservation has room. Nothing is copied, and both need closing.
   */
  grow(buffer: CudaBuffer, byteLength: number): CudaBuffer {
    return grow(queueOf(this), buffer, byteLength);
  }

  /**
   * Returns the address of `memory`, for work that you queue here by other means. The memory is
   * then ready for that work, and outlasts whatever is queued here before it is closed.
   */
  use(memory: DeviceData): bigint {
    const { what, region, allocation } = operandOf('memory', memory);
    allocation.useOn(usableQueueOf(this), what);
    return region.address;
  }

  /** Queues a copy of `source`, whatever its layout, into a new contiguous array. */
  copy<D extends DType>(source: StridedMemoryView<D>): DeviceArray<D>;
  /** Queues a copy of `source` into a new buffer. */
  copy(source: BufferSlice): CudaBuffer;
  /**
   * Queues a copy between CUDA memory of one type and shape, and returns `destination`. The two may
   * have any layouts and may overlap, unless there are `options`.
   */
  copy<Into extends DeviceData>(source: DeviceData, destination: Into, options?: CopyOptions): Into;
  copy(source: DeviceData, destination?: DeviceData, options: CopyOptions = {}): unknown {
    const copyInto = (target: DeviceData): void => {
      if (isRecord(options) && Object.keys(options).length === 0)
        copy(new QueueSink(queueOf(this)), source, target);
      else this.copyBatch([source], [target], options);
    };
    if (destination === undefined) return copyToNew(queueOf(this), source, copyInto);
    copyInto(destination);
    return destination;
  }

  /** Queues the work of setting every element of a view to `value`. */
  fill<D extends DType>(
    destination: StridedMemoryView<D>,
    value: NoInfer<ValueOf<D, bigint | number>>,
  ): void;
  /** Queues the work of filling a buffer with a byte, or with the bytes of a typed array repeated. */
  fill(destination: BufferSlice, value: number | TypedArray): void;
  fill(destination: DeviceData, value: unknown): void {
    fill(new QueueSink(queueOf(this)), destination, value);
  }

  /**
   * Loads the kernels of strided copies and fills for this device, without blocking. Otherwise the
   * first {@link copy} or {@link fill} that needs one blocks to load them.
   */
  async loadCopyKernels(options: AbortOptions = {}): Promise<void> {
    checkOptions('loadCopyKernels', options, ['signal']);
    await runAsync(loadKernels(usableQueueOf(this).context), options.signal);
  }

  /** Queues many contiguous copies as one operation, within which they have no order. */
  copyBatch(
    sources: readonly DeviceData[],
    destinations: readonly DeviceData[],
    options: CopyOptions | readonly CopyOptions[] = {},
  ): void {
    copyBatch(
      queueOf(this),
      sources,
      destinations,
      oneOrEach('options', options, copyAttributesOf),
    );
  }

  /** Moves managed memory, or a list of it, to one place or to one each: by default, this device. */
  prefetch(
    memory: DeviceData | readonly DeviceData[],
    to: MemoryLocation | readonly MemoryLocation[] = this.device,
  ): void {
    prefetch(queueOf(this), memory, oneOrEach('to', to, locationOf));
  }

  /** Gives up the contents of managed memory, or a list of it, so that they need not be moved. */
  discard(memory: DeviceData | readonly DeviceData[], options: DiscardOptions = {}): void {
    checkOptions('discard', options, ['prefetchTo']);
    const { prefetchTo: to } = options;
    discard(queueOf(this), memory, to === undefined ? to : oneOrEach('prefetchTo', to, locationOf));
  }
}
