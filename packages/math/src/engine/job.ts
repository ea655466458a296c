import type { DeviceArray, DType, WorkScope, WorkTarget } from '@cuda-ts/core';
import { checkWritableView, isSameShape, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import type { Name, View } from './dtypes.js';
import { isLoadable, type Layout, layoutOf, showShape } from './layout.js';

const asOutput = { output: true };

/** The memory that one call allocates. */
export class Job<Target extends WorkTarget = WorkTarget> {
  target: Target;
  readonly #results: DeviceArray[] = [];
  readonly #temporaries: DeviceArray[] = [];

  constructor(target: Target) {
    this.target = target;
  }

  /** An array for the caller, which is closed if the call fails. */
  result<D extends DType>(shape: readonly number[], dtype: D): DeviceArray<D> {
    const array = this.target.empty(shape, dtype, asOutput);
    this.#results.push(array);
    return array;
  }

  /** An array that is closed when the call ends, and freed once its work is over. */
  temporary<D extends DType>(shape: readonly number[], dtype: D): DeviceArray<D> {
    return this.adopt(this.target.empty(shape, dtype, asOutput));
  }

  /** Makes a temporary of an array from elsewhere. */
  adopt<D extends DType>(array: DeviceArray<D>): DeviceArray<D> {
    this.#temporaries.push(array);
    return array;
  }

  /** A temporary that is set to zero each time that the work runs. */
  zeros<D extends DType>(shape: readonly number[], dtype: D): DeviceArray<D> {
    const array = this.temporary(shape, dtype);
    this.target.fill(array.buffer, 0);
    return array;
  }

  /** A contiguous temporary with the same elements. */
  copyOf<D extends Name>(view: View<D>): DeviceArray<D> {
    const copy = this.temporary(view.shape, view.dtype);
    this.target.copy(view, copy);
    return copy;
  }

  loadable<D extends Name>(view: View<D>): View<D> {
    return isLoadable(layoutOf(view)) ? view : this.copyOf(view);
  }

  /** Returns a function that closes the temporaries that are made from now on. */
  checkpoint(): () => void {
    const { length } = this.#temporaries;
    return () => this.#temporaries.splice(length).forEach((array) => array.close());
  }

  end(hasFailed: boolean): void {
    for (const array of this.#temporaries) array.close();
    if (hasFailed) for (const array of this.#results) array.close();
  }
}

export function withJob<Result>(target: WorkTarget, body: (job: Job) => Result): Result {
  const job = new Job(target);
  let hasFailed = true;
  try {
    const result = body(job);
    hasFailed = false;
    return result;
  } finally {
    job.end(hasFailed);
  }
}

export function checkInto(into: unknown, dtype: Name): View | undefined {
  if (into === undefined) return undefined;
  const view = checkWritableView('into', into);
  if (view.dtype !== dtype) throw wrongType('into', `of ${dtype}`, view);
  return view as View;
}

export function checkShapeOfInto(
  into: Pick<Layout, 'shape'> | undefined,
  shape: readonly number[],
): void {
  if (into && !isSameShape(into.shape, shape))
    throw wrongValue('The shape of into', showShape(shape), into.shape);
}

const strided = { strided: true };

/** The address of a view of any strides. Options cost time to check, so a contiguous one has none. */
export function read(scope: WorkScope, view: View): bigint {
  return scope.read(view, view.isContiguous() ? undefined : strided);
}

export function write(scope: WorkScope, view: View): bigint {
  return scope.write(view, view.isContiguous() ? undefined : strided);
}
