import { inspect } from 'node:util';
import {
  cuCtxSetCurrent,
  cuDeviceCanAccessPeer,
  cuDeviceGetPCIBusId,
  cuMemGetInfo,
} from '@cuda-ts/bindings/driver';
import { type AbortOptions, checkOptions } from '../common/checks.js';
import { wrongType } from '../common/errors.js';
import { runAsync, runSync } from '../common/steps.js';
import type { Kernel } from '../compiler/kernel.js';
import { refuseInCapture } from '../context/capturing.js';
import { drainDevice } from '../context/draining.js';
import { countGpus, Gpu, meansNoGpu } from '../context/gpu.js';
import { KernelHandle } from '../context/handle.js';
import { type PriorityRange, priorityRangeOf } from '../context/priority.js';
import type { DeviceProperties } from '../context/properties/index.js';
import { attributesOf, type KernelAttributes } from '../execution/kernel-attributes.js';
import { type SharedEvent, SharedEventState } from '../execution/shared-event.js';
import type { BorrowOptions } from '../views/array-interface.js';
import { notStreams } from '../views/borrowed.js';
import { createEvent, Event, type EventOptions } from './event.js';
import { GraphBuilder } from './graphs/builder.js';
import { GraphDefinition } from './graphs/definition.js';
import { Graph } from './graphs/graph.js';
import {
  createGreenContext,
  GreenContext,
  type GreenContextOptions,
  greenContextOptions,
} from './green/context.js';
import { type MultiprocessorSet, multiprocessorsOf } from './green/multiprocessors.js';
import { type WorkQueues, workQueuesOf } from './green/work-queues.js';
import { contextOf, gpuOf, gpusOfDevices } from './identity.js';
import { Occupancy } from './occupancy.js';
import type { CustomMemoryResource } from './resources/custom.js';
import { chooseDefaultResource } from './resources/default.js';
import { MemoryResource } from './resources/resource.js';
import { Stream } from './stream.js';
import {
  borrowQueue,
  createQueue,
  type ForeignStream,
  type StreamOptions,
} from './streams/creation.js';
import { OpaqueArray } from './textures/arrays.js';

/** A device's memory at one moment, in bytes. */
export interface MemoryInfo {
  /** What no process has taken. A pool's unused memory counts as taken. */
  readonly free: number;
  /** All of it. */
  readonly total: number;
}

const devices: Device[] = [];

// A builder's handle is a stream, but one that is destroyed when its callback returns.
notStreams.push(Event, Graph, GraphBuilder, GraphDefinition);
notStreams.push(GreenContext, KernelHandle, MemoryResource, OpaqueArray);

/**
 * A GPU. There is no current device: every object knows its own.
 * @example
 * ```ts
 * const device = Device.get();
 * console.log(device.properties.name, device.arch, device.memoryInfo().free);
 * const stream = device.createStream();
 * ```
 * @see docs/devices.md
 */
export class Device {
  readonly #gpu: Gpu;
  #defaultStream: Stream | undefined;
  #memoryResource: MemoryResource | CustomMemoryResource | undefined;

  private constructor(gpu: Gpu) {
    if (!(gpu instanceof Gpu)) throw wrongType('A Device', 'made by Device.get()', gpu);
    this.#gpu = gpu;
    gpusOfDevices.set(this, gpu);
  }

  /** The one object for a device. Without a driver or a GPU, it throws the reason. */
  static get(ordinal = 0): Device {
    const gpu = Gpu.get(ordinal);
    return (devices[ordinal] ??= new Device(gpu));
  }

  /** Every device, in the order of their ordinals. */
  static all(): Device[] {
    return Array.from({ length: Device.count() }, (_, ordinal) => Device.get(ordinal));
  }

  /** The number of devices: 0 without a driver or a GPU. A broken driver throws. */
  static count(): number {
    try {
      return countGpus();
    } catch (error) {
      if (meansNoGpu(error)) return 0;
      throw error;
    }
  }

  /** Its number, from 0. */
  get ordinal(): number {
    return this.#gpu.ordinal;
  }

  /** The same in every process, which an ordinal is not. `nvidia-smi` shows it after `GPU-`. */
  get uuid(): string {
    return this.#gpu.uuid.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }

  /** Its PCI address, such as `'0000:3B:00.0'`. */
  get pciBusId(): string {
    return cuDeviceGetPCIBusId(this.ordinal);
  }

  /** Its name, its limits and its features, as they were when this was first read. */
  get properties(): DeviceProperties {
    return this.#gpu.allProperties;
  }

  /** What to compile for, such as `'sm_90'`. */
  get arch(): `sm_${number}` {
    return this.#gpu.arch;
  }

  /** The error that made it unusable in this process, if one has. */
  get fault(): Error | undefined {
    return this.#gpu.fault;
  }

  /** The priorities that its streams can have. */
  get priorityRange(): PriorityRange {
    return priorityRangeOf(contextOf(this));
  }

  /** All its multiprocessors, to split for {@link createGreenContext}. */
  get multiprocessors(): MultiprocessorSet {
    return multiprocessorsOf(this.#gpu);
  }

  /** How its streams share the hardware's queues. This needs a driver for CUDA 13.1. */
  get workQueues(): WorkQueues {
    return workQueuesOf(this.#gpu);
  }

  /** CUDA's legacy default stream. If it is closed, this gives a new object for it. */
  get defaultStream(): Stream {
    if (this.#defaultStream?.closed === false) return this.#defaultStream;
    return (this.#defaultStream = this.borrowStream('legacy'));
  }

  /** Where this thread's allocations that name no resource come from. Undefined is the default pool. */
  get memoryResource(): MemoryResource | CustomMemoryResource | undefined {
    return this.#memoryResource;
  }

  /** It must give writable memory, and stay open while it is the default. */
  set memoryResource(resource: MemoryResource | CustomMemoryResource | undefined) {
    chooseDefaultResource(this.#gpu, resource);
    this.#memoryResource = resource;
  }

  /** How much of its memory is free now. */
  memoryInfo(): MemoryInfo {
    return contextOf(this).run(cuMemGetInfo);
  }

  /** Whether its kernels can be let into the memory of `peer`. */
  canAccessPeer(peer: Device): boolean {
    const { ordinal } = gpuOf('peer', peer);
    return ordinal === this.ordinal || cuDeviceCanAccessPeer(this.ordinal, ordinal) !== 0;
  }

  /** Makes a stream, by default one that does not wait for the default stream. */
  createStream(options: StreamOptions = {}): Stream {
    return new Stream(this, createQueue(contextOf(this), options));
  }

  /** Uses a stream that was made elsewhere, and never destroys it. It must last until `close()`. */
  borrowStream(stream: ForeignStream, options: BorrowOptions = {}): Stream {
    return new Stream(this, borrowQueue(contextOf(this), stream, options));
  }

  /**
   * Makes a share of this device, for streams whose kernels run only there. The driver first waits
   * for the kernels that are running.
   */
  async createGreenContext(options: GreenContextOptions & AbortOptions): Promise<GreenContext> {
    checkOptions('createGreenContext', options, [...greenContextOptions, 'signal']);
    const steps = createGreenContext(this, this.#gpu, options);
    return await runAsync(steps, options.signal, (unwanted) => unwanted.close());
  }

  /** The blocking twin of {@link createGreenContext}. */
  createGreenContextSync(options: GreenContextOptions): GreenContext {
    checkOptions('createGreenContextSync', options, greenContextOptions);
    return runSync(createGreenContext(this, this.#gpu, options));
  }

  /** Makes an event for {@link Stream.record}. */
  createEvent(options: EventOptions = {}): Event {
    return createEvent(this, () => contextOf(this), options);
  }

  /** Opens an event of this GPU that another thread or process has shared. */
  importEvent(shared: SharedEvent): Event {
    return new Event(this, SharedEventState.import(contextOf(this), shared));
  }

  /** What a kernel takes and allows on this device. This loads it, blocking. */
  attributes(kernel: Kernel<readonly unknown[]>): KernelAttributes {
    return attributesOf(kernel, contextOf(this));
  }

  /** Tells how much of a kernel this device can run at once. This loads it, blocking. */
  occupancy(kernel: Kernel<readonly unknown[]>): Occupancy {
    return new Occupancy(kernel, contextOf(this));
  }

  /** Resolves when the work queued so far on every stream, of any thread or library, is over. */
  done(options: AbortOptions = {}): Promise<void> {
    refuseInCapture('done');
    return this.#done(options);
  }

  /** The blocking twin of {@link done}. */
  sync(): void {
    refuseInCapture('sync');
    runSync(drainDevice(this.#gpu));
  }

  /** Makes its context current on this thread. Only calls to the raw bindings need that. */
  setCurrent(): void {
    cuCtxSetCurrent(contextOf(this).handle);
  }

  /** @internal */
  [inspect.custom](): string {
    return `Device ${this.ordinal} (${this.#gpu.properties.name}, ${this.arch})`;
  }

  async #done(options: AbortOptions): Promise<void> {
    checkOptions('done', options, ['signal']);
    await runAsync(drainDevice(this.#gpu), options.signal);
  }
}
