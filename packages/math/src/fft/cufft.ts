// cuFFT's plans. None has a work area, so that streams and graphs can share it: each call brings its own.
import { owned } from '@cuda-ts/bindings';
import * as cufft from '@cuda-ts/bindings/cufft';
import { cuStreamSynchronize } from '@cuda-ts/bindings/driver';
import { CudaObject, type Device, type WorkScope } from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import { beforeLoading, callOn, type Steps } from '@cuda-ts/core/steps';
import { destroyLater, warmUp } from '../engine/background.js';
import { complexOf, dtypes } from '../engine/dtypes.js';
import type { Geometry } from './route.js';

const create = owned(cufft.cufftCreate);

function directionOf(isInverse: boolean): number {
  return isInverse ? cufft.CUFFT_INVERSE : cufft.CUFFT_FORWARD;
}

export class Plan {
  readonly #handle: cufft.cufftHandle;
  readonly #workSize: number;
  readonly #owner: CudaObject;

  constructor(device: Device, handle: cufft.cufftHandle, workSize: number) {
    [this.#handle, this.#workSize] = [handle, workSize];
    this.#owner = new CudaObject(device, destroyer(device, handle));
  }

  queue(scope: WorkScope, input: bigint, output: bigint, isInverse: boolean): void {
    const handle = this.#handle;
    scope.keep(this.#owner);
    cufft.cufftSetStream(handle, scope.handle);
    if (this.#workSize > 0) cufft.cufftSetWorkArea(handle, scope.scratch(this.#workSize));
    cufft.cufftXtExec(handle, input, output, directionOf(isInverse));
  }

  /** The library's tables stay for as long as queued work or a graph uses them. */
  close(): void {
    this.#owner.close();
  }
}

function destroyer(device: Device, handle: cufft.cufftHandle): () => void {
  return () => destroyLater(device, cufft.cufftDestroy, handle);
}

export function* makePlan(
  device: Device,
  { lengths, input, output, batchCount }: Geometry,
  isInverse: boolean,
): Steps<Plan> {
  yield* beforeLoading(device);
  const handle = yield* callOn(device, create);
  try {
    cufft.cufftSetAutoAllocation(handle, 0);
    const workSize = yield* callOn(
      device,
      cufft.cufftXtMakePlanMany,
      handle,
      lengths,
      input.extents,
      input.stride,
      input.distance,
      dtypes[input.dtype].cuda,
      output.extents,
      output.stride,
      output.distance,
      dtypes[output.dtype].cuda,
      batchCount,
      dtypes[complexOf(input.dtype)].cuda,
    );
    // It may have queued the filling of its tables on the default stream, which ours do not wait for.
    yield* callOn(device, cuStreamSynchronize, null);
    yield* warmUp(device, function* (job) {
      const { target: stream } = job;
      const allocate = (length: number): bigint => stream.use(job.temporary([length], 'uint8'));
      const [from, to] = [input, output].map(({ dtype, extents, stride, distance }) =>
        allocate(((batchCount - 1) * distance + sizeOf(extents) * stride) * dtypes[dtype].size),
      ) as [bigint, bigint];
      cufft.cufftSetStream(handle, stream.handle);
      if (workSize > 0) cufft.cufftSetWorkArea(handle, allocate(Number(workSize)));
      yield* callOn(device, cufft.cufftXtExec, handle, from, to, directionOf(isInverse));
    });
    return new Plan(device, handle, Number(workSize));
  } catch (error) {
    destroyer(device, handle)();
    throw error;
  }
}
