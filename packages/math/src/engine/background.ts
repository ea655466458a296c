// The libraries block their thread to load kernels, and cuSOLVER also to wait for the GPU. So such
// calls are made on a background thread, with a stream and memory that no one else can see.
import { CUstreamCaptureStatus, cuStreamIsCapturing } from '@cuda-ts/bindings/driver';
import type { Device, DeviceArray, Stream, StridedMemoryView } from '@cuda-ts/core';
import {
  beforeLoading,
  type BlockingFunction,
  callOn,
  perform,
  runAsync,
  type Steps,
} from '@cuda-ts/core/steps';
import { Job } from './job.js';

export function waitFor(stream: Stream): Steps<void> {
  return perform({ block: () => stream.sync(), start: (signal) => stream.done({ signal }) });
}

/** The same, even after an abort. After a fault it throws, and says more than a library's status. */
export function waitForRest(stream: Stream): Steps<void> {
  return perform({ block: () => stream.sync(), start: () => stream.done(), isCleanUp: true });
}

export function download<T>(stream: Stream, array: StridedMemoryView): Steps<T> {
  return perform({
    block: () => stream.downloadSync(array) as T,
    start: (signal) => stream.download(array, { signal }) as Promise<T>,
  });
}

/** Ends when the work of `body` is over, so that its results are ready on any stream. */
export function* onNewStream<Result>(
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
      yield* waitForRest(job.target);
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
  function* steps(): Steps<void> {
    yield* beforeLoading(device);
    yield* onNewStream(device, 0, rehearse);
  }
  return perform({
    block: () => undefined,
    start: () =>
      runAsync(steps(), undefined).catch((error: unknown) => {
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

export function refuseIfCaptured(stream: Stream): void {
  stream.enqueue(({ handle }) => {
    if (cuStreamIsCapturing(handle) === CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_NONE) return;
    const message =
      'The stream is being captured, and a graph cannot wait to learn whether a call succeeded';
    throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_STATE' });
  });
}

/**
 * Copies `inputs` on the user's stream before its first wait, so that they may change or close at
 * once. `body` starts when the copies are made, and so holds nothing while that stream is busy.
 */
export function* withSnapshots<Result>(
  stream: Stream,
  inputs: readonly StridedMemoryView[],
  body: (copies: DeviceArray[], priority: number) => Steps<Result>,
): Steps<Result> {
  refuseIfCaptured(stream);
  const { priority } = stream;
  const copies: DeviceArray[] = [];
  try {
    for (const input of inputs) copies.push(stream.copy(input));
    yield* waitFor(stream);
    return yield* body(copies, priority);
  } finally {
    for (const copy of copies) copy.close();
  }
}
