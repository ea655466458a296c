import {
  type CUstream,
  CUstream_flags,
  cuStreamGetFlags,
  cuStreamGetPriority,
} from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import { defaultAllocator } from './allocation/default-allocator.js';
import type { MemoryLocation } from './allocation/location.js';
import { type AbortOptions, checkMadeBy, checkOptions, isRecord } from './common/checks.js';
import { closedError, invalidState, wrongType, wrongValue } from './common/errors.js';
import { asStep, runAsync, runSync, type Step } from './common/steps.js';
import type { Kernel } from './compiler/kernel.js';
import { checkSynchronous, refuseInCapture, unlessCapturing } from './context/capturing.js';
import { CudaObject, usableStreamOf } from './context/cuda-object.js';
import { DriverStream } from './context/driver-stream.js';
import {
  blockUnlessFailed,
  stopIfFailed,
  throwIfFailed,
  unlessFailed,
} from './context/failures.js';
import type { GreenContext } from './context/green/green-context.js';
import { type MultiprocessorSet, multiprocessorsOf } from './context/green/multiprocessors.js';
import { type WorkQueues, workQueuesOf } from './context/green/work-queues.js';
import { waitForStream } from './context/ordering.js';
import { unfinished } from './context/polling.js';
import { callUnlessFailed, type HostFunction, queueHostFunction } from './execution/callbacks.js';
import type { LaunchConfig } from './execution/config.js';
import { enqueue } from './execution/enqueue.js';
import { Event } from './execution/event.js';
import { launch } from './execution/launch.js';
import type { WorkScope, WorkTarget } from './execution/work-target.js';
import type { Recorder } from './graph/builder.js';
import { GraphDefinition } from './graph/definition.js';
import { type BufferSlice, type CudaBuffer, type DeviceData, newBuffer } from './memory/buffer.js';
import { type DeviceArray, newArray, newLike } from './memory/device-array.js';
import {
  type AllocateOptions,
  allocatorFor,
  deviceAllocator,
  type OutputOptions,
} from './memory/resources/choose.js';
import {
  importArray,
  type Imported,
  share,
  type SharedArray,
  type ShareOptions,
  shareOptions,
} from './memory/sharing/arrays.js';
import { grow } from './memory/virtual/allocator.js';
import { type MipmappedArray, OpaqueArray, type TextureArray } from './texture/array.js';
import { copy, sourceRegion, textureArrayOf, useArray } from './texture/copy.js';
import type { TexelType } from './texture/format.js';
import { GraphicsResource, type MapOptions } from './texture/graphics.js';
import { refuseIfMapped } from './texture/mapping.js';
import { downloadFromArray, uploadToArray } from './texture/transfer.js';
import type { PlainData } from './transfer/plain-array.js';
import {
  download,
  type HostData,
  transferOperand,
  type TransferOptions,
  type TransferResult,
  upload,
  type Uploaded,
} from './transfer/transfer.js';
import type { DType, ValueOf } from './views/dtype.js';
import type { Shape } from './views/layout.js';
import { regionOf } from './views/region.js';
import type { TypedArray, TypedArrays, Unshared } from './views/typed-arrays.js';
import type { StridedMemoryView } from './views/view.js';
import {
  copyAttributesOf,
  copyBatch,
  type CopyOptions,
  copyWithAttributes,
} from './work/copy-batch.js';
import { loadCopyKernels } from './work/copy-kernels.js';
import { fill } from './work/fill.js';
import { operandOf } from './work/operand.js';
import { discard, type DiscardOptions, prefetch } from './work/prefetch.js';
import { StreamScope } from './work/scope.js';

/** What downloading `Source` gives: a typed array, or a host view if its dtype has none. */
export type Downloaded<Source extends DeviceData | TextureArray> =
  Source extends TextureArray<infer Texel>
    ? Downloaded<StridedMemoryView<Texel>>
    : Source extends StridedMemoryView<infer D>
      ? D extends keyof TypedArrays
        ? Unshared<TypedArrays[D]>
        : StridedMemoryView<D>
      : Unshared<Uint8Array>;

let streamCount = 0;

/**
 * A queue of GPU work, which runs in order. Make one with {@link Device.createStream}. Once it is
 * closed it is released after its work, and its arrays are not affected.
 * @example
 * ```ts
 * const stream = Device.get().createStream();
 * const x = await stream.upload(new Float32Array([1, 2, 3]));
 * stream.launch(code.getKernel('twice'), { grid: 1, block: 3 }, x);
 * console.log(await stream.download(x)); // Float32Array [2, 4, 6]
 * ```
 * @see docs/kernels.md
 * @see docs/views.md
 * @see docs/async.md
 */
export class Stream extends CudaObject implements WorkTarget {
  /** The device that it runs on. */
  readonly device: Device;
  readonly #stream: DriverStream;
  readonly #scope: StreamScope;
  readonly #greenContext: GreenContext | undefined;

  /** @hidden */
  constructor(stream: DriverStream, greenContext?: GreenContext) {
    super(checkMadeBy('A Stream', 'createStream()', stream, DriverStream));
    this.device = stream.context.gpu.device;
    this.#stream = stream;
    stream.log.streamNumber ||= ++streamCount;
    this.#scope = new StreamScope(stream);
    this.#greenContext = greenContext;
  }

  /**
   * Its handle, for the bindings. Whoever has that may capture the stream, which makes allocations
   * and waits a little slower from then on. {@link enqueue} has no such cost.
   */
  get handle(): CUstream {
    this.#stream.checkUsable();
    this.#stream.isExposed = true;
    return this.#stream.handle;
  }

  /** Within {@link Device.priorityRange}. Kernels of a stream with a lower number start first. */
  get priority(): number {
    const { context, handle } = this.#open();
    return context.run(() => cuStreamGetPriority(handle));
  }

  /** Whether its work and that of the legacy default stream go on without waiting for each other. */
  get nonBlocking(): boolean {
    const stream = this.#open();
    if (stream.nonBlocking !== undefined) return stream.nonBlocking;
    if (stream.isCapturing()) {
      throw invalidState("A borrowed stream's flags cannot be read while it is being captured");
    }
    const flags = stream.context.run(() => cuStreamGetFlags(stream.handle));
    return (stream.nonBlocking = (flags & CUstream_flags.CU_STREAM_NON_BLOCKING) !== 0);
  }

  /** The green context that made it, if one did. */
  get greenContext(): GreenContext | undefined {
    return this.#greenContext;
  }

  /** Those that its kernels run on. */
  get multiprocessors(): MultiprocessorSet {
    const { context, partition } = this.#open();
    return multiprocessorsOf(context.gpu, partition, this);
  }

  /** How its work shares the hardware's queues. This needs a driver for CUDA 13.1. */
  get workQueues(): WorkQueues {
    const { context, partition } = this.#open();
    return workQueuesOf(context.gpu, partition);
  }

  /** What Python's `__cuda_stream__` gives: the protocol's version, and the handle. */
  toCudaStream(): [version: 0, handle: bigint] {
    return [0, this.handle];
  }

  /**
   * Queues a kernel, having checked each argument against its signature. It returns before the
   * kernel runs, but blocks to load code that {@link ObjectCode.load} has not.
   * @throws `TypeError` or `RangeError` if an argument or `config` does not fit. Nothing is queued.
   * @see docs/kernels.md#what-a-parameter-takes
   */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): void;
  launch(kernel: Kernel, config: LaunchConfig, ...args: unknown[]): void {
    launch(this.#scope, kernel, config, args);
  }

  /**
   * Calls `work` at once, to queue calls of the bindings or of another library on `scope.handle`.
   * Inside it the device's context is current, and afterwards the caller's is again.
   * @example
   * ```ts
   * stream.enqueue(({ handle, read, write }) => {
   *   cuMemcpyDtoDAsync(write(y), read(x), x.byteLength, handle);
   * });
   * ```
   * @see docs/writing-a-library.md
   */
  enqueue(work: (scope: WorkScope) => void): void {
    const stream = this.#stream;
    enqueue(new StreamScope(stream), checkSynchronous('work', work), stream);
  }

  /**
   * Returns the address of `memory`, for work that you queue on {@link handle}. The memory is then
   * ready for that work and outlasts it. {@link enqueue} also checks its layout and writability.
   */
  use(memory: DeviceData): bigint {
    const { what, region } = operandOf('memory', memory);
    this.#stream.checkUsable();
    this.#scope.lend(region, what);
    (region.readonly ? region.lastRead : region.lastWrite).isOpen = true;
    return region.address;
  }

  /** Allocates untyped memory, whose contents are arbitrary. */
  allocate(byteLength: number, options?: AllocateOptions): CudaBuffer {
    return newBuffer(this.#stream, byteLength, allocatorFor('allocate', options, this));
  }

  /** Allocates an array whose contents are arbitrary. */
  empty<const D extends DType>(
    shape: Shape,
    dtype: D,
    options?: AllocateOptions & OutputOptions,
  ): DeviceArray<D> {
    const allocator = allocatorFor('empty', options, this);
    return newArray(this.#stream, shape, dtype, allocator, options?.output ? 'output' : undefined);
  }

  /** Allocates an array, and queues the work of filling it with zeros. */
  zeros<const D extends DType>(shape: Shape, dtype: D, options?: AllocateOptions): DeviceArray<D> {
    return newArray(this.#stream, shape, dtype, allocatorFor('zeros', options, this), 'zeros');
  }

  /**
   * A longer buffer that begins with the same memory as one from a {@link VirtualMemoryResource},
   * at the same address if its reservation has room. Nothing is copied, and both need closing.
   */
  grow(buffer: CudaBuffer, byteLength: number): CudaBuffer {
    return grow(this.#scope, buffer, byteLength);
  }

  /**
   * Copies host data to the device, after the work queued so far. Leave `source` alone until the
   * promise settles; from then on any stream can use the result. `dtype` converts each value, and
   * refuses one that it cannot hold. A plain array, which may be nested, needs `dtype` or `into`.
   */
  upload<
    Source extends HostData | PlainData<D, Into>,
    Into extends DeviceData | TextureArray = never,
    const D extends DType = never,
  >(
    source: Source,
    options: TransferOptions<Into> & { readonly dtype?: D | undefined } & AbortOptions = {},
  ): Promise<NoInfer<TransferResult<Into, Uploaded<Source, D>>>> {
    return unlessCapturing('upload', () => {
      checkOptions('upload', options, ['into', 'dtype', 'signal']);
      const { into, dtype, signal } = options;
      signal?.throwIfAborted();
      this.#stream.refuseIfCaptured();
      return this.#upload(source, into, dtype, false).start(signal) as never;
    });
  }

  /** The blocking version of {@link upload}. */
  uploadSync<
    Source extends HostData | PlainData<D, Into>,
    Into extends DeviceData | TextureArray = never,
    const D extends DType = never,
  >(
    source: Source,
    options: TransferOptions<Into> & { readonly dtype?: D | undefined } = {},
  ): NoInfer<TransferResult<Into, Uploaded<Source, D>>> {
    refuseInCapture('uploadSync');
    checkOptions('uploadSync', options, ['into', 'dtype']);
    return this.#upload(source, options.into, options.dtype, true).block() as never;
  }

  /**
   * Copies device data to the host, as the work queued so far leaves it. It is safe to close
   * `source`, or to queue work that overwrites it, straight after the call.
   */
  download<Source extends DeviceData | TextureArray, Into extends HostData = never>(
    source: Source,
    options: TransferOptions<Into> & AbortOptions = {},
  ): Promise<NoInfer<TransferResult<Into, Downloaded<Source>>>> {
    return unlessCapturing('download', () => {
      checkOptions('download', options, ['into', 'signal']);
      const { into, signal } = options;
      signal?.throwIfAborted();
      this.#stream.refuseIfCaptured();
      const step = this.#download(source, into, false);
      return stopIfFailed(this.#stream, signal, (each) => step.start(each)) as never;
    });
  }

  /** The blocking version of {@link download}. */
  downloadSync<Source extends DeviceData | TextureArray, Into extends HostData = never>(
    source: Source,
    options: TransferOptions<Into> = {},
  ): NoInfer<TransferResult<Into, Downloaded<Source>>> {
    refuseInCapture('downloadSync');
    checkOptions('downloadSync', options, ['into']);
    if (unfinished.size > 0) this.#syncBehind(source, options.into);
    const result = this.#download(source, options.into, true).block();
    throwIfFailed(this.#stream);
    return result as never;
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
    const isPlain = isRecord(options) && Object.keys(options).length === 0;
    const attributes = isPlain ? undefined : copyAttributesOf('options', options, 'copy');
    if (attributes && [source, destination].some((each) => OpaqueArray.isOne(each))) {
      throw wrongValue('options', 'left out for a TextureArray', options);
    }
    const copyInto = (into: unknown): unknown => {
      if (attributes) copyWithAttributes(this.#scope, source, into, attributes);
      else copy(this.#scope, source, into);
      return into;
    };
    if (destination !== undefined) return copyInto(destination);
    return newLike(
      this.#stream,
      sourceRegion(source),
      deviceAllocator(this.device, this),
      copyInto,
    );
  }

  /** Queues many contiguous copies as one operation, within which they have no order. */
  copyBatch(
    sources: readonly DeviceData[],
    destinations: readonly DeviceData[],
    options: CopyOptions | readonly CopyOptions[] = {},
  ): void {
    copyBatch(this.#scope, sources, destinations, options);
  }

  /** Queues the work of setting every element of a view to `value`. */
  fill<D extends DType>(
    destination: StridedMemoryView<D>,
    value: NoInfer<ValueOf<D, bigint | number>>,
  ): void;
  /** Queues the work of filling a buffer with a byte, or with the bytes of a typed array repeated. */
  fill(destination: BufferSlice, value: number | TypedArray): void;
  fill(destination: DeviceData, value: unknown): void {
    fill(this.#scope, destination, value);
  }

  /**
   * Loads the kernels of strided copies and fills for this device, without blocking. Otherwise the
   * first {@link copy} or {@link fill} that needs one blocks to load them.
   */
  async loadCopyKernels(options: AbortOptions = {}): Promise<void> {
    checkOptions('loadCopyKernels', options, ['signal']);
    await runAsync(loadCopyKernels(usableStreamOf(this).context), options.signal);
  }

  /** Moves managed memory, or a list of it, to one place or to one each: by default, this device. */
  prefetch(
    memory: DeviceData | readonly DeviceData[],
    to: MemoryLocation | readonly MemoryLocation[] = this.device,
  ): void {
    prefetch(this.#scope, memory, to);
  }

  /** Gives up the contents of managed memory, or a list of it, and prefetches it with no copy. */
  discard(memory: DeviceData | readonly DeviceData[], options: DiscardOptions = {}): void {
    discard(this.#scope, memory, options);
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
    return GraphicsResource.map(this.#stream, resource, options);
  }

  /**
   * Waits for the work queued so far, and gives plain JSON with which another thread or process
   * can {@link import} the same memory. Keep `memory` open until it has.
   */
  share<Source extends DeviceData>(
    memory: Source,
    options: ShareOptions & AbortOptions = {},
  ): Promise<SharedArray<Source extends StridedMemoryView<infer D> ? D : null>> {
    return unlessCapturing('share', () => {
      checkOptions('share', options, [...shareOptions, 'signal']);
      refuseIfMapped(memory);
      return runAsync(share(this.#scope, memory, options), options.signal);
    });
  }

  /** The blocking version of {@link share}. */
  shareSync<Source extends DeviceData>(
    memory: Source,
    options: ShareOptions = {},
  ): SharedArray<Source extends StridedMemoryView<infer D> ? D : null> {
    refuseInCapture('shareSync');
    checkOptions('shareSync', options, shareOptions);
    refuseIfMapped(memory);
    return runSync(share(this.#scope, memory, options));
  }

  /** Maps what was shared, without a copy. The memory lasts until every side has closed it. */
  import<D extends DType | null = DType>(shared: SharedArray<D>): Imported<D> {
    return importArray(this.#stream, shared) as Imported<D>;
  }

  /** Marks the end of the work queued so far with `event`, or with a new one. */
  record(event?: Event): Event {
    const stream = this.#stream;
    stream.checkUsable();
    const recorded =
      event === undefined ? new Event(stream.context, 0) : Event.check('event', event);
    recorded.recordOn(stream);
    return recorded;
  }

  /** Makes later work here wait for an event, or for the work queued so far on another stream. */
  wait(eventOrStream: Event | Stream): void {
    if (eventOrStream instanceof Stream)
      waitForStream(usableStreamOf(this), usableStreamOf(eventOrStream));
    else if (eventOrStream instanceof Event)
      Event.check('event', eventOrStream).queueWaitOn(usableStreamOf(this));
    else throw wrongType('eventOrStream', 'an Event or a Stream', eventOrStream);
  }

  /** Resolves when the work queued so far is over, and its callbacks have been called. */
  done(options?: AbortOptions): Promise<void> {
    return unlessCapturing('done', () => {
      if (options !== undefined) checkOptions('done', options, ['signal']);
      const [stream, signal] = [this.#stream, options?.signal];
      const { callbacks } = stream;
      stream.checkUsable();
      const done = stream.done(signal);
      return unlessFailed(stream, callbacks ? done.then(() => callbacks) : done);
    });
  }

  /** The blocking version of {@link done}. */
  sync(): void {
    refuseInCapture('sync');
    const stream = usableStreamOf(this);
    blockUnlessFailed(stream, () => stream.syncPoint());
  }

  /**
   * Calls `callback` on the event loop once the work queued so far is over, after those queued
   * before it. The stream does not wait for it. The promise gives its result, or a kernel's fault.
   */
  callback<T>(callback: () => T, options?: AbortOptions): Promise<Awaited<T>>;
  /** Queues a call of a C function, for which the stream does wait. */
  callback(callback: HostFunction): void;
  callback(callback: unknown, options: AbortOptions = {}): Promise<unknown> | void {
    const stream = this.#stream;
    if (typeof callback !== 'function') {
      checkOptions('callback', options, []);
      return queueHostFunction(stream, callback);
    }
    return unlessCapturing('stream.callback', () => {
      checkOptions('callback', options, ['signal']);
      const { signal } = options;
      signal?.throwIfAborted();
      stream.checkUsable();
      return callUnlessFailed(stream, callback as () => unknown, signal);
    });
  }

  /**
   * Records a graph from the work that `record` gives to its builder, and runs none of it. The
   * stream itself takes no work meanwhile, and is as it was afterwards, even if `record` throws.
   */
  capture(record: Recorder): GraphDefinition {
    return GraphDefinition.capture(this.#stream, record);
  }

  /** For questions, which can be asked inside a capture too. */
  #open(): DriverStream {
    if (this.closed) throw closedError('The stream');
    return this.#stream;
  }

  #upload(source: unknown, into: unknown, dtype: unknown, isSync: boolean): Step<unknown> {
    const scope = this.#scope;
    if (OpaqueArray.isOne(into)) return asStep(uploadToArray(scope, source, into, dtype, isSync));
    const allocator = into === undefined ? deviceAllocator(this.device, this) : defaultAllocator;
    return upload(scope, source, into, dtype, allocator, isSync);
  }

  /** A transfer that has begun cannot be ended by an observer's failure, so it must have nothing to wait for. */
  #syncBehind(source: unknown, into: unknown): void {
    const [scope, array, target] = [this.#scope, textureArrayOf('source', source), regionOf(into)];
    scope.run(() => {
      if (array) useArray(scope, array, 'source', false);
      else scope.read(transferOperand('device', 'source', source).region, 'source');
      if (target?.device) scope.write(target, 'into');
    });
    this.sync();
  }

  #download(source: unknown, into: unknown, isSync: boolean): Step<unknown> {
    if (OpaqueArray.isOne(source)) return asStep(downloadFromArray(this.#scope, source, into));
    return download(this.#scope, source, into, isSync);
  }
}
