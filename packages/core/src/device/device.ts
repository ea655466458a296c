import { inspect } from 'node:util';
import { cuCtxSetCurrent } from '@cuda-ts/bindings/driver';
import { checkOptions } from '../common/checks.js';
import { wrongType } from '../common/errors.js';
import { runSync } from '../common/steps.js';
import type { Context } from '../context/context.js';
import { countGpus, type DeviceProperties, Gpu, meansNoGpu } from '../context/gpu.js';
import { Queue } from '../context/queue.js';
import { type SharedEvent, SharedEventState } from '../execution/shared-event.js';
import { createEvent, Event, type EventOptions } from './event.js';
import { gpusOfDevices } from './identity.js';
import { Stream } from './stream.js';

const devices: Device[] = [];

/** A GPU. There is no current device: every object knows its own. */
export class Device {
  readonly #gpu: Gpu;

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

  /** Its name and its limits. */
  get properties(): DeviceProperties {
    return this.#gpu.properties;
  }

  /** What to compile for, such as `'sm_90'`. */
  get arch(): `sm_${number}` {
    return this.#gpu.arch;
  }

  /** The error that made it unusable in this process, if one has. */
  get fault(): Error | undefined {
    return this.#gpu.fault;
  }

  /** Makes a stream that does not wait for the default stream. */
  createStream(options: Record<string, never> = {}): Stream {
    checkOptions('createStream', options, []);
    return new Stream(this, new Queue(this.#context()));
  }

  /** Makes an event for {@link Stream.record}. */
  createEvent(options: EventOptions = {}): Event {
    return createEvent(() => this.#context(), options);
  }

  /** Opens an event of this GPU that another thread or process has shared. */
  importEvent(shared: SharedEvent): Event {
    return new Event(SharedEventState.import(this.#context(), shared));
  }

  /** Makes its context current on this thread. Only calls to the raw bindings need that. */
  setCurrent(): void {
    cuCtxSetCurrent(this.#context().handle);
  }

  /** @internal */
  [inspect.custom](): string {
    return `Device ${this.ordinal} (${this.properties.name}, ${this.arch})`;
  }

  #context(): Context {
    const context = runSync(this.#gpu.context());
    context.throwIfLost();
    return context;
  }
}
