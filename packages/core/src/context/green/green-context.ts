import { inspect } from 'node:util';
import {
  type CUdevResource,
  cuDevResourceGenerateDesc,
  type CUgreenCtx,
  CUgreenCtxCreate_flags,
  cuGreenCtxDestroy,
} from '@cuda-ts/bindings/driver';
import { owned } from '@cuda-ts/bindings/support';
import type { Device, Stream } from '@cuda-ts/core';
import { checkMadeBy, oneOrEach } from '../../common/checks.js';
import { closedError, hasCode, withAdvice, wrongDevice, wrongValue } from '../../common/errors.js';
import type { Steps } from '../../common/steps.js';
import { type Context, primaryContext } from '../context.js';
import { createStream, type StreamOptions } from '../create-stream.js';
import { CudaObject } from '../cuda-object.js';
import { requireDriver } from '../driver-release.js';
import type { DriverStream } from '../driver-stream.js';
import { type Gpu } from '../gpu.js';
import { quietly } from '../release.js';
import { waitForRunningKernels } from '../synchronize.js';
import { checkStillThere, MultiprocessorSet, multiprocessorsOf } from './multiprocessors.js';
import { GreenPartition } from './partition.js';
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

type WrapStream = (stream: DriverStream, greenContext: GreenContext) => Stream;

/**
 * A share of a device. Its streams use the same memory, events and kernels as any other. Once it is
 * closed, those that it has made go on, and it is released after them.
 * @see docs/devices.md#green-contexts
 */
export class GreenContext extends CudaObject {
  /** The device that it is a share of. */
  readonly device: Device;
  readonly #partition: GreenPartition;
  readonly #wrapStream: WrapStream;

  /** @hidden */
  constructor(partition: GreenPartition, wrapStream: WrapStream) {
    super(checkMadeBy('A GreenContext', 'createGreenContext()', partition, GreenPartition));
    this.device = partition.context.gpu.device;
    this.#partition = partition;
    this.#wrapStream = wrapStream;
  }

  /** Its handle, for the bindings. */
  get handle(): CUgreenCtx {
    return this.#open().green;
  }

  /** Those that its kernels run on. They can be split further. */
  get multiprocessors(): MultiprocessorSet {
    return multiprocessorsOf(this.#partition.context.gpu, this.#open(), this);
  }

  /** How its streams share the hardware's queues. This needs a driver for CUDA 13.1. */
  get workQueues(): WorkQueues {
    return workQueuesOf(this.#partition.context.gpu, this.#open());
  }

  /** Makes a stream whose kernels keep to its multiprocessors. It is always non-blocking. */
  createStream(options: StreamOptions = {}): Stream {
    return this.#wrapStream(createStream(this.#partition.context, options, this.#open()), this);
  }

  /** @internal */
  override [inspect.custom](): string {
    const share = `${this.#partition.multiprocessorCount} multiprocessors of device ${this.device.ordinal}`;
    return `GreenContext (${share}${this.closed ? ', closed' : ''})`;
  }

  #open(): GreenPartition {
    if (this.closed) throw closedError('The green context');
    return this.#partition;
  }
}

function* provision(context: Context, resources: CUdevResource[]): Steps<CUgreenCtx> {
  yield* waitForRunningKernels(context);
  try {
    const description = context.run(() => cuDevResourceGenerateDesc(resources));
    const flags = CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM;
    return yield* context.call(owned.cuGreenCtxCreate, description, context.gpu.ordinal, flags);
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION')) throw error;
    throw withAdvice(error, 'Sets that are combined must have the same coscheduledAlignment.');
  }
}

export function* createGreenContext(
  gpu: Gpu,
  { multiprocessors: given, workQueues }: GreenContextOptions,
  wrapStream: WrapStream,
): Steps<GreenContext> {
  const sets = [oneOrEach('multiprocessors', given, MultiprocessorSet.selectionOf)].flat();
  const queues = workQueues === undefined ? [] : [configureWorkQueues(gpu, workQueues)];
  const resources = sets.flatMap((set) => set.resources);
  const [first, ...others] = sets;
  if (!first || resources.length === 0) throw wrongValue('multiprocessors', 'at least one', given);
  if (first.gpu !== gpu) throw wrongDevice('multiprocessors', first.gpu, gpu, 'green context');
  const areOfOneSplit = others.every(({ split }) => split && split === first.split);
  if (!areOfOneSplit || new Set(sets).size < sets.length) {
    throw wrongValue('multiprocessors', 'different sets that one split gave', given);
  }
  // 12.4 makes one, but no streams for it.
  requireDriver('12.5', 'A green context');
  checkStillThere(first);
  const releaseParent = first.partition?.retain();
  let destroy = (): void => releaseParent?.();
  try {
    const context = yield* primaryContext(gpu);
    const handle = yield* provision(context, [...resources, ...queues]);
    destroy = destroyer(context, handle, releaseParent);
    return new GreenContext(
      context.run(() => new GreenPartition(context, handle, destroy)),
      wrapStream,
    );
  } catch (error) {
    destroy();
    throw error;
  }
}

/** A function of its own, so that the closure keeps none of the user's objects alive. */
function destroyer(context: Context, handle: CUgreenCtx, releaseParent?: () => void): () => void {
  return () => {
    quietly(context, () => cuGreenCtxDestroy(handle));
    releaseParent?.();
  };
}
