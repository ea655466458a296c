/** The shared libraries that carry a toolkit's release: the compilers and the runtime. */
export type ToolkitLibraryName = 'nvrtc' | 'nvJitLink' | 'nvvm' | 'nvfatbin' | 'cudart' | 'cufile';

/** The libraries that ship with a toolkit, and work with any release of its major. */
export type MathLibraryName =
  | 'cublasLt'
  | 'cublas'
  | 'nvblas'
  | 'cufft'
  | 'cufftw'
  | 'curand'
  | 'cusparse'
  | 'cusolver'
  | 'cusolverMg'
  | 'nppc'
  | 'npps'
  | `nppi${'al' | 'cc' | 'dei' | 'f' | 'g' | 'm' | 'st' | 'su' | 'tc'}`
  | 'nvjpeg'
  | 'cupti'
  | 'nvtx'
  | 'cudla';

/** The libraries of cuQuantum, each of which has headers of the same name. */
export type QuantumName =
  'custatevec' | 'cutensornet' | 'cudensitymat' | 'cupauliprop' | 'custabilizer';

/** NVIDIA's libraries that are installed apart from a toolkit. */
export type AddOnLibraryName =
  | 'cudnn'
  | 'nccl'
  | 'nvshmem_host'
  | 'cusparseLt'
  | 'cudss'
  | 'mathdx'
  | 'cublasmp'
  | 'cufftMp'
  | 'cusolverMp'
  | 'cutensor'
  | 'cutensorMg'
  | 'cutensorMp'
  | 'nvpl_fftw'
  | QuantumName;

/** The libraries that come with the NVIDIA driver, and so need no toolkit. */
export type DriverLibraryName = 'cuda' | 'nvml' | 'nvcudla';

/** What {@link findLibrary} finds. */
export type LibraryName =
  DriverLibraryName | ToolkitLibraryName | MathLibraryName | AddOnLibraryName;

/** What {@link findHeaders} finds. `'cudart'` includes `cuda.h` and `cuda_fp16.h`. */
export type HeadersName =
  | 'cudart'
  | 'cccl'
  | 'crt'
  | 'nvrtc'
  | 'nvjitlink'
  | 'nvvm'
  | 'nvfatbin'
  | 'nvcc'
  | 'profiler'
  | 'nvtx'
  | 'nvml'
  | 'cufile'
  | 'cublas'
  | 'cufft'
  | 'curand'
  | 'cusparse'
  | 'cusolver'
  | 'npp'
  | 'nvjpeg'
  | 'cupti'
  | 'cudla'
  | 'cudnn'
  | 'nccl'
  | 'nvshmem'
  | 'cusparseLt'
  | 'cudss'
  | 'mathdx'
  | 'cusolverMp'
  | 'cutensor'
  | 'cute'
  | 'cutlass'
  | QuantumName;

/** What {@link findBitcode} finds. `'device'` is libdevice. */
export type BitcodeName = 'device' | 'nccl_device' | 'nvshmem_device';

/** What {@link findStaticLibrary} finds. */
export type StaticLibraryName = 'cudadevrt';

/** What {@link findBinary} finds. */
export type BinaryName =
  | 'nvcc'
  | 'ptxas'
  | 'nvlink'
  | 'fatbinary'
  | 'bin2c'
  | 'cuobjdump'
  | 'nvdisasm'
  | 'nvprune'
  | 'cuda-gdb'
  | 'cuda-gdbserver'
  | 'compute-sanitizer'
  | 'nvprof'
  | 'nsys'
  | 'nsight-sys'
  | 'ncu'
  | 'nsight-compute';

/** Anything but the driver's libraries. Libraries go by their name, the rest by kind and name. */
export type ComponentName =
  | Exclude<LibraryName, DriverLibraryName>
  | `headers:${HeadersName}`
  | `bitcode:${BitcodeName}`
  | `static:${StaticLibraryName}`
  | `binary:${BinaryName}`;

/**
 * What {@link installToolkit} can add to a toolkit. A library comes with its headers, and
 * `'math'` is cuBLAS, cuFFT, cuSOLVER and cuSPARSE.
 */
export type OptionalName =
  | 'nvcc'
  | 'g++'
  | 'math'
  | 'cublas'
  | 'cufft'
  | 'curand'
  | 'cusolver'
  | 'cusparse'
  | 'npp'
  | 'nvjpeg'
  | 'cudnn'
  | 'nccl'
  | 'cufile'
  | 'nvml'
  | 'nvtx'
  | 'profiler-api'
  | 'cupti'
  | 'compute-sanitizer';
