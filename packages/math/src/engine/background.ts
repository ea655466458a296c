// The libraries block their thread to load kernels, and cuSOLVER also to wait for the GPU. So such
// calls are made on a background thread, with a stream and memory that no one else can see.
import { CUstreamCaptureStatus, cuStreamIsCapturing } from '@cuda-ts/bindings/driver';
import type { Device, DeviceArray, Stream, StridedMemoryView } from '@cuda-ts/core';
import { type BlockingFunction, callOn, perform, runAsync, type Steps } from '@cuda-ts/core/steps';
import { Job } from './job.js';

export function waitFor(stream: Stream): Steps<void> {
  return perform({ block: () => stream.sync(), start: () => stream.done(), isCleanUp: true });
}

export function download<T>(stream: Stream, array: StridedMemoryView): Steps<T> {
  return perform({
    block: () => stream.downloadSync(array) as T,
    start: () => stream.download(array) as Promise<T>,
  });
}

/** Ends when the work of `body` is over, so that its results are ready on any stream. */
export function* onOwnStream<Result>(
  device: Device,
  priority: number,
  body: (job: Job<Stream>) => Steps<Result>,
): Steps<Result> {
  const job = new Job(device.createStream({ priority }));
  let hasFailed = true;
  try {
    let result: Result;
    try {
      result = yield* body(job);
    } finally {
      // After a fault this throws too, and says more than a library's status does.
      yield* waitFor(job.target);
    }
    hasFailed = false;
    return result;
  } finally {
    job.end(hasFailed);
    job.target.close();
  }
}

/**
 * A library loads a kernel when it first launches it, which can take a tenth of a second. So
 * `prepare` has `rehearse` make the call once, on memory of its own.
 */
export function warmUp(device: Device, rehearse: (job: Job<Stream>) => Steps<void>): Steps<void> {
  return perform({
    block: () => undefined,
    start: () =>
      runAsync(onOwnStream(device, 0, rehearse), undefined).catch((error: unknown) => {
        // The real call needs no such memory, and will do the loading.
        if ((error as { code?: unknown }).code !== 'CUDA_ERROR_OUT_OF_MEMORY') throw error;
      }),
  });
}

/** Destroying a library's object frees device memory, which waits for all of the GPU's work. */
export function destroyLater<Handle>(
  device: Device,
  destroy: BlockingFunction<[Handle], void>,
  handle: Handle,
): void {
  function* steps(): Steps<void> {
    yield* callOn(device, destroy, handle);
  }
  // It fails only on a device that has faulted, which the user's next call reports.
  runAsync(steps(), undefined).catch(() => undefined);
}

function refuseIfCaptured(stream: Stream): void {
  stream.enqueue(({ handle }) => {
    if (cuStreamIsCapturing(handle) === CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_NONE) return;
    const message =
      'The stream is being captured, and a graph cannot wait to learn whether a call succeeded';
    throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_STATE' });
  });
}

/** Copies `inputs` on the user's stream before its first wait, so that they may change or close at once. */
export function withSnapshots<Result>(
  stream: Stream,
  inputs: readonly StridedMemoryView[],
  body: (job: Job<Stream>, copies: DeviceArray[]) => Steps<Result>,
): Steps<Result> {
  refuseIfCaptured(stream);
  return onOwnStream(stream.device, stream.priority, (job) => {
    const copies = inputs.map((input) => job.adopt(stream.copy(input)));
    // A stream with manual ordering leaves no trace in the memory.
    job.target.wait(stream);
    return body(job, copies);
  });
}
