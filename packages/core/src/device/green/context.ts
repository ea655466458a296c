import { inspect } from 'node:util';
import {
  type CUdevResource,
  cuDevResourceGenerateDesc,
  type CUgreenCtx,
  cuGreenCtxCreate,
  CUgreenCtxCreate_flags,
  cuGreenCtxDestroy,
} from '@cuda-ts/bindings/driver';
import { closedError, hasCode, withAdvice, wrongType, wrongValue } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import type { Steps } from '../../common/steps.js';
import type { Context } from '../../context/context.js';
import { letQueuesDrain } from '../../context/draining.js';
import type { Gpu } from '../../context/gpu.js';
import { Green } from '../../context/green.js';
import { quietly } from '../../context/release.js';
import { wrongDevice } from '../../memory/block.js';
import type { Device } from '../device.js';
import { greenContextsOfStreams } from '../identity.js';
import { oneOrEach } from '../memory-options.js';
import { Hold } from '../resources/resource.js';
import { Stream } from '../stream.js';
import { createGreenQueue, type StreamOptions } from '../streams/creation.js';
import {
  checkStillThere,
  type MultiprocessorSet,
  multiprocessorsOf,
  selectionOf,
} from './multiprocessors.js';
import {
  configureWorkQueues,
  type WorkQueueOptions,
  type WorkQueues,
  workQueuesOf,
} from './work-queues.js';

/** Options of {@link Device.createGreenContext}. */
export interface GreenContextOptions {
  /** One set, or several that one split gave. */
  readonly multiprocessors: MultiprocessorSet | readonly MultiprocessorSet[];
  /** This needs a driver for CUDA 13.1. */
  readonly workQueues?: WorkQueueOptions | undefined;
}

/**
 * A share of a device. Its streams use the same memory, events and kernels as any other.
 * @see docs/devices.md#green-contexts
 */
export class GreenContext {
  /** The device that it is a share of. */
  readonly device: Device;
  readonly #green: Green;
  readonly #hold: Hold;

  /** @internal */
  constructor(device: Device, green: Green) {
    if (!(green instanceof Green)) {
      throw wrongType('A GreenContext', 'made by createGreenContext()', device);
    }
    this.device = device;
    this.#green = green;
    this.#hold = new Hold(green.retain());
    closeWhenCollected(this, this.#hold);
  }

  /** Its handle, for the bindings. */
  get handle(): CUgreenCtx {
    return this.#open().green;
  }

  /** Those that its kernels run on. They can be split further. */
  get multiprocessors(): MultiprocessorSet {
    return multiprocessorsOf(this.#green.context.gpu, this.#open(), this);
  }

  /** How its streams share the hardware's queues. This needs a driver for CUDA 13.1. */
  get workQueues(): WorkQueues {
    return workQueuesOf(this.#green.context.gpu, this.#open());
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#hold.closed;
  }

  /** Makes a stream whose kernels keep to its multiprocessors. It is always non-blocking. */
  createStream(options: StreamOptions = {}): Stream {
    const stream = new Stream(this.device, createGreenQueue(this.#open(), options));
    greenContextsOfStreams.set(stream, this);
    return stream;
  }

  /** Ends its making of streams. Those that it has made go on, and it is released after them. */
  close(): void {
    this.#hold.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const share = `${this.#green.multiprocessorCount} multiprocessors of device ${this.device.ordinal}`;
    return `GreenContext (${share}${this.closed ? ', closed' : ''})`;
  }

  #open(): Green {
    if (this.closed) throw closedError('The green context');
    return this.#green;
  }
}

function* provision(context: Context, resources: CUdevResource[]): Steps<CUgreenCtx> {
  yield* letQueuesDrain(context);
  try {
    const description = context.run(() => cuDevResourceGenerateDesc(resources));
    const flags = CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM;
    return yield* context.call(cuGreenCtxCreate, description, context.gpu.ordinal, flags);
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION')) throw error;
    throw withAdvice(error, 'Sets that are combined must have the same coscheduledAlignment.');
  }
}

export const greenContextOptions = ['multiprocessors', 'workQueues'];

export function* createGreenContext(
  device: Device,
  gpu: Gpu,
  { multiprocessors: given, workQueues }: GreenContextOptions,
): Steps<GreenContext> {
  const sets = [oneOrEach('multiprocessors', given, selectionOf)].flat();
  const queues = workQueues === undefined ? [] : [configureWorkQueues(gpu, workQueues)];
  const resources = sets.flatMap((set) => set.resources);
  const [first, ...others] = sets;
  if (!first || resources.length === 0) throw wrongValue('multiprocessors', 'at least one', given);
  if (first.gpu !== gpu) {
    throw wrongDevice('multiprocessors', first.gpu, gpu, 'green context');
  }
  if (
    others.some(({ split }) => !split || split !== first.split) ||
    new Set(sets).size < sets.length
  ) {
    throw wrongValue('multiprocessors', 'different sets that one split gave', given);
  }
  checkStillThere(first);
  const releaseParent = first.green?.retain() ?? ((): void => undefined);
  let discard: (() => void) | undefined;
  try {
    const context = yield* gpu.context();
    const handle = yield* provision(context, [...resources, ...queues]);
    discard = () => quietly(context, () => cuGreenCtxDestroy(handle));
    return new GreenContext(
      device,
      context.run(() => new Green(context, handle, releaseParent)),
    );
  } catch (error) {
    discard?.();
    releaseParent();
    throw error;
  }
}
