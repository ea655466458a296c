// Starts NVML, and tells a missing feature from a failure.
import { CudaError, nvmlInit, nvmlReturn_t } from '@cuda-ts/bindings/nvml';
import { hasCode, notPermitted, notSupported } from '../common/errors.js';
import { platform } from '../common/platform/index.js';
import { call, type Steps } from '../common/steps.js';
import { nameOf } from './values.js';

/** How NVML says that the GPU lacks something, or that the driver is too old or too new for it. */
export const unsupported = [
  'NVML_ERROR_NOT_SUPPORTED',
  'NVML_ERROR_VGPU_ECC_NOT_SUPPORTED',
  'NVML_ERROR_FUNCTION_NOT_FOUND',
  'NVML_ERROR_ARGUMENT_VERSION_MISMATCH',
  'NVML_ERROR_DEPRECATED',
  'ERR_CUDA_FUNCTION_NOT_FOUND',
];

let started = false;

/** Takes up to seconds the first time. NVML is never shut down, as other code may use it. */
export function* startNvml(): Steps<void> {
  if (!started) yield* call(nvmlInit);
  started = true;
}

/** The error for a status that a call returned among its results, instead of throwing it. */
export function statusError(name: string, status: number, explanation: string): CudaError {
  const code = nameOf(nvmlReturn_t, status) ?? `ERR_CUDA_STATUS_${status}`;
  return new CudaError({ library: 'nvml', call: name, status, code, explanation });
}

/** Explains an error that means "not supported" or "needs root". `action` completes "Cannot …". */
export function explainError(action: string, error: unknown, lacking = unsupported): unknown {
  if (hasCode(error, ...lacking)) {
    return notSupported(`Cannot ${action}: the device or its driver lacks that`, error);
  }
  return hasCode(error, 'NVML_ERROR_NO_PERMISSION')
    ? notPermitted(`Cannot ${action} without ${platform.privileges}`, error)
    : error;
}

export function* required<T>(action: string, steps: Steps<T>, lacking = unsupported): Steps<T> {
  try {
    return yield* steps;
  } catch (error) {
    throw explainError(action, error, lacking);
  }
}
