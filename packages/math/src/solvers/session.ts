// One call of a solver. It copies the inputs on the user's stream, and then works on a stream of its own.
import type { DeviceArray, ObjectCode, Stream } from '@cuda-ts/core';
import { type BlockingFunction, callOn, type Steps } from '@cuda-ts/core/steps';
import { download, onStream, withSnapshots } from '../engine/background.js';
import type { View } from '../engine/dtypes.js';
import type { Job } from '../engine/job.js';
import { launchOver, loadCopyKernels, loadKernels } from '../engine/kernels.js';
import type { FloatName } from '../types.js';
import { type LinAlgCode, LinAlgError } from './error.js';
import { type Handles, poolOf, type Solver } from './handles.js';

/** For each matrix, 0 or the number by which LAPACK tells how it failed. */
export type Info = DeviceArray<'int32'>;

/** What LAPACK's positive `info` means for one function. */
export interface Failure {
  readonly code: LinAlgCode;
  readonly explain: (info: number) => string;
}

export class Session {
  readonly job: Job<Stream>;
  readonly dtype: FloatName;
  readonly #name: string;
  readonly #kernels: ObjectCode;
  readonly #handles: Handles;

  constructor(
    name: string,
    job: Job<Stream>,
    handles: Handles,
    kernels: ObjectCode,
    dtype: FloatName,
  ) {
    [this.#name, this.job, this.dtype] = [name, job, dtype];
    [this.#handles, this.#kernels] = [handles, kernels];
  }

  /** For a library's call. The memory is the session's alone, and stays until the session ends. */
  address(view: DeviceArray): bigint {
    return this.job.target.use(view);
  }

  call<Arguments extends unknown[], T>(
    target: BlockingFunction<Arguments, T>,
    ...args: Arguments
  ): Steps<T> {
    return callOn(this.job.target.device, target, ...args);
  }

  /** A kernel of kernels/matrices.cu, whose second parameter is its `count` of positions. */
  launch(name: string, first: DeviceArray, count: number, ...rest: unknown[]): void {
    launchOver(this.job.target, this.#kernels.getKernel(name), count, first, count, ...rest);
  }

  blas(): ReturnType<Handles['blas']> {
    return this.#handles.blas(this.job.target);
  }

  solver(): Steps<Solver> {
    return this.#handles.solver(this.job.target);
  }

  /** Waits for the `info` of each matrix, and gives the first that is not 0, with its place. */
  *firstFailure(info: Info): Steps<{ position: number; value: number } | undefined> {
    const values = yield* download<Int32Array>(this.job.target, info);
    const position = values.findIndex((value) => value !== 0);
    return position < 0 ? undefined : { position, value: values[position] as number };
  }

  /** Throws for the first matrix that has failed. `info` has the shape of `a`'s batch. */
  *check(info: Info, { code, explain }: Failure): Steps<void> {
    const failure = yield* this.firstFailure(info);
    if (!failure) return;
    let { position } = failure;
    const index = info.shape.toReversed().map((extent) => {
      const along = position % extent;
      position = (position - along) / extent;
      return along;
    });
    const batchIndex = index.reverse();
    const matrix = batchIndex.length > 0 ? `a[${batchIndex.join(', ')}]` : 'a';
    throw new LinAlgError(
      code,
      `${this.#name} failed: ${matrix} ${explain(failure.value)}`,
      batchIndex,
    );
  }
}

/** `body` gets contiguous copies of the inputs, of which the first is `a`. It works in `dtype`. */
export function inSession<
  const Inputs extends readonly [View<FloatName>, ...View<FloatName>[]],
  Result,
>(
  name: string,
  stream: Stream,
  inputs: Inputs,
  body: (
    session: Session,
    copies: { [I in keyof Inputs]: DeviceArray<FloatName> },
  ) => Steps<Result>,
  dtype = inputs[0].dtype,
): Steps<Result> {
  const { device } = stream;
  return withSnapshots(stream, inputs, function* (copies, priority) {
    const kernels = yield* loadKernels(device, 'matrices', { T: dtype });
    yield* loadCopyKernels(device);
    const handles = yield* poolOf(device).take();
    try {
      return yield* onStream(handles.stream(priority), (job) =>
        body(new Session(name, job, handles, kernels, dtype), copies as never),
      );
    } finally {
      poolOf(device).giveBack(handles);
    }
  });
}
