import { onWindows } from './addon-platforms.js';

const noDevice = 'The driver sees no GPU: check nvidia-smi, and CUDA_VISIBLE_DEVICES if it is set.';
const stub =
  "The libcuda that was loaded is NVIDIA's stub, which is only for linking: take its folder off LD_LIBRARY_PATH.";
const otherTool =
  'Another profiler or debugger is attached, such as Nsight, compute-sanitizer or cuda-gdb: run without it.';
const newerCupti =
  'CUPTI may not suit this GPU or driver: use that of a toolkit which is as new as the GPU, and no newer than the driver.';

/** By code, or by function and code. */
const remedies: Record<string, string> = {
  CUDA_ERROR_NOT_INITIALIZED: 'Call cuInit(0) first.',
  CUDA_ERROR_NO_DEVICE: noDevice,
  CUDA_ERROR_STUB_LIBRARY: stub,
  cudaErrorNoDevice: noDevice,
  cudaErrorStubLibrary: stub,
  CUPTI_ERROR_DISABLED: otherTool,
  CUPTI_ERROR_INSUFFICIENT_PRIVILEGES: onWindows
    ? "The driver lets only administrators profile: run as one, or open the GPU's performance counters to all users in the NVIDIA Control Panel's developer settings."
    : 'The driver lets only administrators profile: run as root (in a container, with CAP_SYS_ADMIN), or load it with NVreg_RestrictProfilingToAdminUsers=0.',
  CUPTI_ERROR_INVALID_DEVICE: newerCupti,
  CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED: otherTool,
  CUPTI_ERROR_NOT_INITIALIZED: newerCupti,
  CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
    'Profiling has to be enabled for this virtual GPU in the hypervisor.',
  'cuptiSubscribe CUPTI_ERROR_UNKNOWN': newerCupti,
  'cuFileHandleRegister CU_FILE_HANDLE_NOT_REGISTERED':
    "cuFile looks up the file's disk in udev: in a container, mount /run/udev. cufile.log says more.",
  NVML_ERROR_UNINITIALIZED: 'Call nvmlInit() first.',
  NVML_ERROR_DRIVER_NOT_LOADED: onWindows
    ? "NVIDIA's driver is not running: check nvidia-smi, and the GPU in Device Manager."
    : "Either the kernel module is not loaded (check nvidia-smi), or this libnvidia-ml is NVIDIA's stub, which is only for linking.",
};

/** What a {@link CudaError} is made from. */
export interface CudaFailure {
  /** The entry point, such as `'driver'`. */
  library: string;
  /** The function that failed. */
  call: string;
  /** The status as a number. */
  status: number;
  /** The status by name. */
  code: string;
  /** The library's own words for the status. */
  explanation?: string | undefined;
  /** What the call wrote all the same, by parameter name. */
  outputs?: Record<string, unknown> | undefined;
  /** An error that led to this one. */
  cause?: Error | undefined;
}

/** A CUDA function returned a failing status. */
export class CudaError extends Error {
  /** What a stack trace calls it. To tell errors apart, use `code`. */
  override readonly name = 'CudaError';
  /** The status by name, such as `'CUDA_ERROR_OUT_OF_MEMORY'`. */
  readonly code: string;
  /** The status as a number. */
  readonly status: number;
  /** The entry point that the function belongs to, such as `'driver'`. */
  readonly library: string;
  /** The function's name. */
  readonly call: string;
  /** What the call wrote all the same, such as the index at which it failed, by parameter name. */
  declare readonly outputs?: Record<string, unknown>;

  /** The message names the call and the status, and adds the remedy where one is known. */
  constructor({ library, call, status, code, explanation, outputs, cause }: CudaFailure) {
    const summary = `${call} failed with ${code}${explanation ? ` (${explanation})` : ''}.`;
    const remedy = remedies[`${call} ${code}`] ?? remedies[code];
    super(remedy ? `${summary} ${remedy}` : summary, cause && { cause });
    this.code = code;
    this.status = status;
    this.library = library;
    this.call = call;
    if (outputs) this.outputs = outputs;
  }
}

/** The addon, a CUDA library or one of its functions could not be loaded. */
export class LoadError extends Error {
  /** What a stack trace calls it. To tell errors apart, use `code`. */
  override readonly name = 'LoadError';

  /** Takes `Error`'s arguments after the code. */
  constructor(
    /** Which of the three it was, or that the system or the runtime cannot have it. */
    readonly code:
      | 'ERR_CUDA_ADDON_LOAD'
      | 'ERR_CUDA_LIBRARY_LOAD'
      | 'ERR_CUDA_FUNCTION_NOT_FOUND'
      | 'ERR_NOT_SUPPORTED'
      | 'ERR_UNSUPPORTED_RUNTIME',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
