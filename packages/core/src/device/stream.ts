import { inspect } from 'node:util';
import type { CUstream } from '@cuda-ts/bindings/driver';
import { type AbortOptions, checkInteger, checkOptions, isRecord } from '../common/checks.js';
import { wrongType } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import { runAsync, runSync } from '../common/steps.js';
import type { Kernel } from '../compiler/kernel.js';
import { Queue } from '../context/queue.js';
import type { LaunchConfig } from '../execution/config.js';
import { EventState } from '../execution/event-state.js';
import { launch } from '../execution/launch.js';
import { Allocation } from '../memory/allocation.js';
import { type BufferSlice, CudaBuffer } from '../memory/buffer.js';
import { copy, copyToNew } from '../memory/copy/copy.js';
import { fill } from '../memory/copy/fill.js';
import { loadKernels } from '../memory/copy/kernels.js';
import { copyBatch } from '../memory/copy-batch.js';
import { type DeviceArray, newArray } from '../memory/device-array.js';
import { discard, prefetch } from '../memory/managed.js';
import { operandOf } from '../memory/operand.js';
import {
  type Imported,
  importArray,
  share,
  type SharedArray,
  type ShareOptions,
  shareOptions,
} from '../memory/sharing/arrays.js';
import { download, upload } from '../memory/transfer.js';
import { grow } from '../memory/virtual/allocator.js';
import type { DType, ValueOf } from '../views/dtype.js';
import type { Shape } from '../views/layout.js';
import type { DTypeOf, TypedArray, TypedArrays, Unshared } from '../views/typed-arrays.js';
import type { StridedMemoryView } from '../views/view.js';
import type { Device } from './device.js';
import { Event, stateOf } from './event.js';
import {
  copyAttributesOf,
  type CopyOptions,
  type DiscardOptions,
  locationOf,
  type MemoryLocation,
  oneOrEach,
} from './memory-options.js';
import { type AllocateOptions, allocatorFor } from './resources/custom.js';

/** Memory that JavaScript can read: its own, or a view or buffer that is pinned or managed. */
export type HostData = TypedArray | StridedMemoryView | BufferSlice;

/** Memory on a GPU. */
export type DeviceData = BufferSlice | StridedMemoryView;

/** The array that uploading `Source` makes, if need be converted to `To`. */
export type Uploaded<Source extends HostData, To extends DType = never> = DeviceArray<
  [To] extends [never]
    ? Source extends TypedArray
      ? DTypeOf<Source>
      : Source extends StridedMemoryView<infer D>
        ? D
        : 'uint8'
    : To
>;

/** What downloading `Source` gives: a typed array, or a host view if its dtype has none. */
export type Downloaded<Source extends DeviceData> =
  Source extends StridedMemoryView<infer D>
    ? D extends keyof TypedArrays
      ? Unshared<TypedArrays[D]>
      : StridedMemoryView<D>
    : Unshared<Uint8Array>;

/** Where a transfer goes. */
export interface TransferOptions<Into> {
  /** Existing memory of the same type and shape, which is then the result. */
  readonly into?: Into | undefined;
}

/** `Into` if a transfer was given one, and otherwise what it makes. */
export type TransferResult<Into, Made> = [Into] extends [never] ? Made : Into;

/** A queue of GPU work, which runs in order. Make one with {@link Device.createStream}. */
export class Stream {
  /** The device that it runs on. */
  readonly device: Device;
  readonly #queue: Queue;

  /** @internal */
  constructor(device: Device, queue: Queue) {
    if (!(queue instanceof Queue)) throw wrongType('A Stream', 'made by createStream()', device);
    this.device = device;
    this.#queue = queue;
    closeWhenCollected(this, queue);
  }

  /** Its handle, for the bindings. */
  get handle(): CUstream {
    return this.#usable().handle;
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#queue.closed;
  }

  /** Queues a kernel, having checked each argument against its signature. */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): void;
  launch(kernel: Kernel, config: LaunchConfig, ...args: unknown[]): void {
    launch(this.#queue, kernel, config, args);
  }

  /** Allocates untyped memory, whose contents are arbitrary. */
  allocate(byteLength: number, options?: AllocateOptions): CudaBuffer {
    const allocator = allocatorFor('allocate', options, this);
    checkInteger('byteLength', byteLength);
    return new CudaBuffer(new Allocation(this.#usable(), byteLength, undefined, allocator));
  }

  /** Allocates an array whose contents are arbitrary. */
  empty<const D extends DType>(shape: Shape, dtype: D, options?: AllocateOptions): DeviceArray<D> {
    return newArray(this.#queue, shape, dtype, 'arbitrary', allocatorFor('empty', options, this));
  }

  /** Allocates an array, and queues the work of filling it with zeros. */
  zeros<const D extends DType>(shape: Shape, dtype: D, options?: AllocateOptions): DeviceArray<D> {
    return newArray(this.#queue, shape, dtype, 'zeros', allocatorFor('zeros', options, this));
  }

  /**
   * A longer buffer that begins with the same memory as one from a {@link VirtualMemoryResource},
   * at the same address if its reservation has room. Nothing is copied, and both need closing.
   */
  grow(buffer: CudaBuffer, byteLength: number): CudaBuffer {
    return grow(this.#queue, buffer, byteLength);
  }

  /**
   * Returns the address of `memory`, for work that you queue here by other means. The memory is
   * then ready for that work, and outlasts whatever is queued here before it is closed.
   */
  use(memory: DeviceData): bigint {
    const { what, region, allocation } = operandOf('memory', memory);
    allocation.useOn(this.#usable(), what);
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
      if (isRecord(options) && Object.keys(options).length === 0) copy(this.#queue, source, target);
      else this.copyBatch([source], [target], options);
    };
    if (destination === undefined) return copyToNew(this.#queue, source, copyInto);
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
    fill(this.#queue, destination, value);
  }

  /**
   * Loads the kernels of strided copies and fills for this device, without blocking. Otherwise the
   * first {@link copy} or {@link fill} that needs one blocks to load them.
   */
  async loadCopyKernels(options: AbortOptions = {}): Promise<void> {
    checkOptions('loadCopyKernels', options, ['signal']);
    await runAsync(loadKernels(this.#usable().context), options.signal);
  }

  /** Queues many contiguous copies as one operation, within which they have no order. */
  copyBatch(
    sources: readonly DeviceData[],
    destinations: readonly DeviceData[],
    options: CopyOptions | readonly CopyOptions[] = {},
  ): void {
    copyBatch(this.#queue, sources, destinations, oneOrEach('options', options, copyAttributesOf));
  }

  /** Moves managed memory, or a list of it, to one place or to one each: by default, this device. */
  prefetch(
    memory: DeviceData | readonly DeviceData[],
    to: MemoryLocation | readonly MemoryLocation[] = this.device,
  ): void {
    prefetch(this.#queue, memory, oneOrEach('to', to, locationOf));
  }

  /** Gives up the contents of managed memory, or a list of it, so that they need not be moved. */
  discard(memory: DeviceData | readonly DeviceData[], options: DiscardOptions = {}): void {
    checkOptions('discard', options, ['prefetchTo']);
    const { prefetchTo: to } = options;
    discard(this.#queue, memory, to === undefined ? to : oneOrEach('prefetchTo', to, locationOf));
  }

  /**
   * Copies host data to the device, after the work queued so far. Leave `source` alone until the
   * promise settles; from then on any stream can use the result. `dtype` converts each value, and
   * refuses one that it cannot hold.
   */
  async upload<
    Source extends HostData,
    Into extends DeviceData = never,
    const D extends DType = never,
  >(
    source: Source,
    options: TransferOptions<Into> & { readonly dtype?: D | undefined } & AbortOptions = {},
  ): Promise<NoInfer<TransferResult<Into, Uploaded<Source, D>>>> {
    checkOptions('upload', options, ['into', 'dtype', 'signal']);
    const { into, dtype, signal } = options;
    const drop =
      into === undefined ? (made: unknown): void => (made as DeviceArray).close() : undefined;
    return (await runAsync(
      upload(this.#queue, source, { into, dtype }, false),
      signal,
      drop,
    )) as never;
  }

  /** The blocking twin of {@link upload}. */
  uploadSync<
    Source extends HostData,
    Into extends DeviceData = never,
    const D extends DType = never,
  >(
    source: Source,
    options: TransferOptions<Into> & { readonly dtype?: D | undefined } = {},
  ): NoInfer<TransferResult<Into, Uploaded<Source, D>>> {
    checkOptions('uploadSync', options, ['into', 'dtype']);
    return runSync(upload(this.#queue, source, options, true)) as never;
  }

  /**
   * Copies device data to the host, as the work queued so far leaves it. It is safe to close
   * `source`, or to queue work that overwrites it, straight after the call.
   */
  async download<Source extends DeviceData, Into extends HostData = never>(
    source: Source,
    options: TransferOptions<Into> & AbortOptions = {},
  ): Promise<NoInfer<TransferResult<Into, Downloaded<Source>>>> {
    checkOptions('download', options, ['into', 'signal']);
    const steps = download(this.#queue, source, options.into, false);
    return (await runAsync(steps, options.signal)) as never;
  }

  /** The blocking twin of {@link download}. */
  downloadSync<Source extends DeviceData, Into extends HostData = never>(
    source: Source,
    options: TransferOptions<Into> = {},
  ): NoInfer<TransferResult<Into, Downloaded<Source>>> {
    checkOptions('downloadSync', options, ['into']);
    return runSync(download(this.#queue, source, options.into, true)) as never;
  }

  /**
   * Waits for the work queued so far, and gives plain JSON with which another thread or process
   * can {@link import} the same memory. Keep `memory` open until it has.
   */
  async share<Source extends DeviceData>(
    memory: Source,
    options: ShareOptions & AbortOptions = {},
  ): Promise<SharedArray<Source extends StridedMemoryView<infer D> ? D : null>> {
    checkOptions('share', options, [...shareOptions, 'signal']);
    return runAsync(share(this.#queue, memory, options), options.signal);
  }

  /** The blocking twin of {@link share}. */
  shareSync<Source extends DeviceData>(
    memory: Source,
    options: ShareOptions = {},
  ): SharedArray<Source extends StridedMemoryView<infer D> ? D : null> {
    checkOptions('shareSync', options, shareOptions);
    return runSync(share(this.#queue, memory, options));
  }

  /** Maps what was shared, without a copy. The memory lasts until every side has closed it. */
  import<D extends DType | null = DType>(shared: SharedArray<D>): Imported<D> {
    return importArray(this.#queue, shared) as Imported<D>;
  }

  /** Marks the end of the work queued so far with `event`, or with a new one. */
  record(event?: Event): Event {
    const queue = this.#usable();
    const recorded = event === undefined ? new Event(new EventState(queue.context, true)) : event;
    stateOf('event', recorded).record(queue);
    return recorded;
  }

  /** Makes later work here wait for an event, or for the work queued so far on another stream. */
  wait(eventOrStream: Event | Stream): void {
    if (eventOrStream instanceof Stream) this.#usable().follow(eventOrStream.#usable());
    else if (eventOrStream instanceof Event)
      this.#usable().waitFor(stateOf('event', eventOrStream).handle);
    else throw wrongType('eventOrStream', 'an Event or a Stream', eventOrStream);
  }

  /** Resolves when the work queued so far is over. */
  async done(options?: AbortOptions): Promise<void> {
    if (options !== undefined) checkOptions('done', options, ['signal']);
    await this.#usable().done(options?.signal);
  }

  /** The blocking twin of {@link done}. */
  sync(): void {
    this.#usable().sync();
  }

  /** Releases it once its work is over. Its arrays, and waits that have begun, are not affected. */
  close(): void {
    this.#queue.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Stream (device ${this.device.ordinal}${this.closed ? ', closed' : ''})`;
  }

  #usable(): Queue {
    this.#queue.checkUsable();
    return this.#queue;
  }
}
