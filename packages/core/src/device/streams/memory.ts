import { type AbortOptions, checkInteger, checkOptions, isRecord } from '../../common/checks.js';
import { wrongValue } from '../../common/errors.js';
import { runAsync } from '../../common/steps.js';
import { refuseInCapture } from '../../context/capturing.js';
import { Allocation } from '../../memory/allocation.js';
import { type BufferSlice, CudaBuffer } from '../../memory/buffer.js';
import { copyToNew } from '../../memory/copy/copy.js';
import { fill } from '../../memory/copy/fill.js';
import { loadKernels } from '../../memory/copy/kernels.js';
import { QueueSink } from '../../memory/copy/sink.js';
import { copyBatch, copyWith } from '../../memory/copy-batch.js';
import { type DeviceArray, newArray } from '../../memory/device-array.js';
import { discard, prefetch } from '../../memory/managed.js';
import { operandOf } from '../../memory/operand.js';
import { grow } from '../../memory/virtual/allocator.js';
import { arrayIn, copy, sourceRegion } from '../../texture/copy.js';
import type { TexelType } from '../../texture/format.js';
import type { MapOptions } from '../../texture/mapped.js';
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
import type { MipmappedArray, TextureArray } from '../textures/arrays.js';
import { type GraphicsResource, map } from '../textures/graphics.js';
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
    usableQueueOf(this).use(allocation, what);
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
  /** Queues a copy of a texture array into a new contiguous array. */
  copy<D extends TexelType>(source: TextureArray<D>): DeviceArray<D>;
  /**
   * Queues a copy to or from a texture array, and returns `destination`. The other end has its type
   * and shape, or the type of one channel and the channels as a last axis.
   */
  copy<Into extends DeviceData | TextureArray>(
    source: DeviceData | TextureArray,
    destination: Into,
  ): Into;
  copy(source: unknown, destination?: unknown, options: CopyOptions = {}): unknown {
    const queue = queueOf(this);
    const isPlain = isRecord(options) && Object.keys(options).length === 0;
    const attributes = isPlain ? undefined : copyAttributesOf('options', options, 'copy');
    if (attributes && (arrayIn('source', source) ?? arrayIn('destination', destination))) {
      throw wrongValue('options', 'left out for a TextureArray', options);
    }
    const copyInto = (target: unknown): void => {
      if (attributes) copyWith(queue, source, target, attributes);
      else copy(new QueueSink(queue), source, target);
    };
    if (destination === undefined) return copyToNew(queue, sourceRegion(source), copyInto);
    copyInto(destination);
    return destination;
  }

  /**
   * Lends an OpenGL buffer to CUDA, after OpenGL's work so far. Any stream can use the result, and
   * closing it hands the buffer back after the work that was queued with it.
   */
  map(resource: GraphicsResource<'buffer'>): CudaBuffer;
  /** Lends the first `levels` levels of an OpenGL texture to CUDA, until the result is closed. */
  map(resource: GraphicsResource<'image'>, options: { readonly levels: number }): MipmappedArray;
  /** Lends one level of an OpenGL image to CUDA, until the result is closed. */
  map(resource: GraphicsResource<'image'>, options?: MapOptions): TextureArray;
  map(resource: GraphicsResource, options: object = {}): unknown {
    refuseInCapture('map');
    return map(queueOf(this), resource, options);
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
      oneOrEach('options', options, (what, each) => copyAttributesOf(what, each, 'copyBatch')),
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
