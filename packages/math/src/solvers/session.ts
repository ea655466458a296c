// One call of a solver. It reads the inputs on the user's stream within the call. For the libraries,
// which block, it then moves to a stream of its own.
import { cuStreamSynchronize } from '@cuda-ts/bindings/driver';
import type { DeviceArray, Kernel, ObjectCode, Stream } from '@cuda-ts/core';
import { type BlockingFunction, callOn, type Steps } from '@cuda-ts/core/steps';
import {
  download,
  onNewStream,
  refuseIfCaptured,
  waitForRest,
  withSnapshots,
} from '../engine/background.js';
import type { View } from '../engine/dtypes.js';
import { Job } from '../engine/job.js';
import { launchOver, loadCopyKernels, loadedKernels, loadKernels } from '../engine/kernels.js';
import type { FloatName } from '../types.js';
import { type Failure, failureAt } from './error.js';
import { type Handles, poolOf, type Solver } from './handles.js';

/** For each matrix, 0 or the number by which LAPACK tells how it failed. */
export type Info = DeviceArray<'int32'>;

/** The first is `a`. */
type Inputs = readonly [View<FloatName>, ...View<FloatName>[]];

export interface Call<Given extends Inputs = Inputs> {
  readonly name: string;
  readonly inputs: Given;
  /** That in which it works, by default that of `a`. */
  readonly dtype?: FloatName;
  readonly kernels?: 'matrices' | 'small-solvers';
}

export class Session {
  readonly job: Job<Stream>;
  readonly dtype: FloatName;
  readonly #name: string;
  readonly #batch: readonly number[];
  readonly #kernels: ObjectCode;
  readonly #priority: number;
  #handles: Handles | undefined;
  /** A library has queued work since the last wait. */
  #isBusy = false;

  constructor({ name, inputs: [a], dtype = a.dtype }: Call, stream: Stream, kernels: ObjectCode) {
    this.job = new Job(stream);
    this.dtype = dtype;
    this.#name = name;
    this.#batch = a.shape.slice(0, -2);
    this.#kernels = kernels;
    this.#priority = stream.priority;
  }

  /** Waits for the session's own stream. A `body` that stays on the user's must do its own waiting. */
  *run<Result>(body: Steps<Result>): Steps<Result> {
    const { job } = this;
    let hasFailed = true;
    try {
      let result: Result;
      try {
        result = yield* body;
        yield* this.#waitForLibrary();
      } finally {
        if (this.#handles) yield* waitForRest(job.target);
      }
      hasFailed = false;
      return result;
    } finally {
      if (this.#handles) poolOf(job.target.device).giveBack(this.#handles);
      job.end(hasFailed);
    }
  }

  /** Call it after the first wait, so that no handles are held while the user's stream is busy. */
  *moveToOwnStream(): Steps<void> {
    const { device } = this.job.target;
    // If the first call was a blocking one, it may have had no need of them.
    yield* loadCopyKernels(device);
    this.#handles ??= yield* poolOf(device).take();
    this.job.target = this.#handles.stream(this.#priority);
  }

  /** For a library's call. The memory is the session's alone, and stays until the session ends. */
  address(view: DeviceArray): bigint {
    return this.job.target.use(view);
  }

  call<Arguments extends unknown[], T>(
    target: BlockingFunction<Arguments, T>,
    ...args: Arguments
  ): Steps<T> {
    this.#isBusy = true;
    return callOn(this.job.target.device, target, ...args);
  }

  /** Asks for a workspace's size, unless the last question had the same numbers. */
  *measure<Arguments extends unknown[], T>(
    target: BlockingFunction<Arguments, T>,
    ...args: Arguments
  ): Steps<T> {
    const { lastSizes } = this.#handles as Handles;
    // Handles and addresses are bigints.
    const key = args.filter((each) => typeof each === 'number').join();
    const last = lastSizes.get(target);
    if (last?.key === key) return last.size as T;
    const size = yield* callOn(this.job.target.device, target, ...args);
    lastSizes.set(target, { key, size });
    return size;
  }

  kernel(name: string): Kernel {
    return this.#kernels.getKernel(name);
  }

  /** A kernel of kernels/matrices.cu, whose second parameter is its `count` of positions. */
  launch(name: string, first: DeviceArray, count: number, ...rest: unknown[]): void {
    launchOver(this.job.target, this.kernel(name), count, first, count, ...rest);
  }

  blas(): ReturnType<Handles['blas']> {
    return (this.#handles as Handles).blas(this.job.target);
  }

  solver(): Steps<Solver> {
    return (this.#handles as Handles).solver(this.job.target);
  }

  /** A zero for each matrix of `a`. */
  newInfo(): Info {
    return this.job.zeros(this.#batch, 'int32');
  }

  /** Waits for `info`, and gives its first element that is not 0, with its place. */
  *firstFailure(info: Info): Steps<{ position: number; value: number } | undefined> {
    yield* this.#waitForLibrary();
    const values = yield* download<Int32Array>(this.job.target, info);
    // Comparing each with the next shows that all are 0 many times sooner than a loop does.
    const bytes = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    if (!values[0] && bytes.subarray(4).equals(bytes.subarray(0, -4))) return undefined;
    const position = values.findIndex((value) => value !== 0);
    return { position, value: values[position] as number };
  }

  /** Throws for the first matrix that has failed. */
  *check(info: Info, failure: Failure): Steps<void> {
    const found = yield* this.firstFailure(info);
    if (found) throw failureAt(this.#name, this.#batch, found.position, failure, found.value);
  }

  /** Blocks a background thread, as the library does. `done()` polls, and would notice the end later. */
  *#waitForLibrary(): Steps<void> {
    if (!this.#isBusy) return;
    const { device, handle } = this.job.target;
    yield* callOn(device, cuStreamSynchronize, handle);
    this.#isBusy = false;
  }
}

/** `body` must queue all that reads the inputs before it first waits, since they may then change. */
export function inSession<const Given extends Inputs, Result>(
  stream: Stream,
  call: Call<Given>,
  body: (session: Session, inputs: Given) => Steps<Result>,
): Steps<Result> {
  const { device } = stream;
  const { inputs, dtype: T = inputs[0].dtype, kernels: file = 'matrices' } = call;
  const run = (on: Stream, given: Given, kernels: ObjectCode): Steps<Result> => {
    const session = new Session(call, on, kernels);
    return session.run(body(session, given));
  };
  const loaded = loadedKernels(device, file, { T });
  if (loaded && inputs.every(({ deviceOrdinal }) => deviceOrdinal === device.ordinal)) {
    refuseIfCaptured(stream);
    return run(stream, inputs, loaded);
  }
  // The first call has to wait for the kernels that read its inputs, and they may be unable to read
  // another device's memory.
  return withSnapshots(stream, inputs, function* (copies, priority) {
    yield* loadCopyKernels(device);
    const kernels = yield* loadKernels(device, file, { T });
    return yield* onNewStream(device, priority, (job) => run(job.target, copies as never, kernels));
  });
}
