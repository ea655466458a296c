// How each public function and its blocking twin check their common arguments, and run.
import { type AbortOptions, checkOptions } from '../common/checks.js';
import { wrongType } from '../common/errors.js';
import { runSync, runToEnd, type Steps } from '../common/steps.js';
import { refuseInCapture, unlessCapturing } from '../context/capturing.js';
import { CudaObject } from '../context/cuda-object.js';
import { DriverStream } from '../context/driver-stream.js';

function checkStream(stream: unknown): void {
  if (stream === null) return;
  const resource = CudaObject.resourceOf(stream);
  if (!(resource instanceof DriverStream)) {
    throw wrongType('stream', 'a Stream, or null for host memory', stream);
  }
  resource.checkUsable();
  resource.refuseIfCaptured();
}

/** After an abort the promise rejects only once nothing is left behind, so the program can exit. */
export function callAsync<T>(
  name: string,
  stream: unknown,
  options: AbortOptions,
  known: readonly string[],
  body: () => Steps<T>,
): Promise<T> {
  return unlessCapturing(name, () => {
    checkOptions(name, options, [...known, 'signal']);
    const { signal } = options;
    signal?.throwIfAborted();
    checkStream(stream);
    return runToEnd(body(), signal);
  });
}

export function callSync<T>(
  name: string,
  stream: unknown,
  options: object,
  known: readonly string[],
  body: () => Steps<T>,
): T {
  refuseInCapture(name);
  checkOptions(name, options, known);
  checkStream(stream);
  return runSync(body());
}
