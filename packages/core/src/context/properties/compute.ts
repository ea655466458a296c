import { extents, flag, integer, type Readers, type Triple } from './readers.js';

/** What a GPU is, and the limits of its kernels. */
export interface ComputeProperties {
  /** Such as `'NVIDIA H100 80GB HBM3'`. */
  readonly name: string;
  /** The first number of its compute capability. */
  readonly computeCapabilityMajor: number;
  /** The second number of its compute capability. */
  readonly computeCapabilityMinor: number;
  /** The number of its streaming multiprocessors. */
  readonly multiprocessorCount: number;
  /** Of its multiprocessors, in kHz. */
  readonly clockRate: number;
  /** Threads in a warp. */
  readonly warpSize: number;
  /** The most threads in a block. */
  readonly maxThreadsPerBlock: number;
  /** The largest block along each axis. */
  readonly maxBlockDim: Triple;
  /** The largest grid along each axis. */
  readonly maxGridDim: Triple;
  /** The registers, of 32 bits, that one block's threads can have between them. */
  readonly maxRegistersPerBlock: number;
  /** The bytes of shared memory that a block gets without a raised limit. */
  readonly maxSharedMemoryPerBlock: number;
  /** The most shared memory that a block can ask for, in bytes. */
  readonly maxSharedMemoryPerBlockOptin: number;
  /** The bytes of shared memory that CUDA itself adds to each block. */
  readonly reservedSharedMemoryPerBlock: number;
  /** The threads that one multiprocessor holds at once. */
  readonly maxThreadsPerMultiprocessor: number;
  /** The blocks that one multiprocessor holds at once. */
  readonly maxBlocksPerMultiprocessor: number;
  /** The registers of one multiprocessor. */
  readonly maxRegistersPerMultiprocessor: number;
  /** The shared memory of one multiprocessor, in bytes. */
  readonly maxSharedMemoryPerMultiprocessor: number;
  /** How many times faster it computes in float32 than in float64. */
  readonly singleToDoublePrecisionPerfRatio: number;
  /** Whether kernels of different streams can overlap. */
  readonly concurrentKernels: boolean;
  /** The copies that can go on beside its kernels. */
  readonly asyncEngineCount: number;
  /** Whether a stream's priority has any effect. */
  readonly streamPrioritiesSupported: boolean;
  /** Whether a running kernel can be set aside for other work. */
  readonly computePreemptionSupported: boolean;
  /** Whether a watchdog ends long kernels, as on a GPU that drives a display. */
  readonly kernelExecTimeout: boolean;
  /** Whether a kernel can synchronize its whole grid. */
  readonly cooperativeLaunch: boolean;
  /** Whether blocks can be launched in clusters. */
  readonly clusterLaunch: boolean;
  /** Whether kernels can load and store through tensor maps. */
  readonly tensorMapAccessSupported: boolean;
  /** Whether a function can have one address on the host and on the device. */
  readonly unifiedFunctionPointers: boolean;
  /** The domains among which launches can be spread, to keep their fences apart. */
  readonly memSyncDomainCount: number;
  /** Whether a stream can write, and wait for, a value of 64 bits. */
  readonly canUse64BitStreamMemOps: boolean;
  /** Whether a stream's wait for a value can compare by NOR. */
  readonly canUseStreamWaitValueNor: boolean;
  /** Whether a stream can flush what other devices have written. */
  readonly canFlushRemoteWrites: boolean;
  /** Whether a stream's batch of memory operations can hold atomic reductions. */
  readonly atomicReductionSupported: boolean | undefined;
  /** Whether a copy can overlap a kernel. CUDA has replaced it with `asyncEngineCount`. */
  readonly gpuOverlap: boolean;
  /** Whether it has the obsolete cooperative launch across devices. */
  readonly cooperativeMultiDeviceLaunch: boolean;
  /** Whether it has the obsolete first version of a stream's memory operations. */
  readonly canUseStreamMemOpsV1: boolean;
  /** Whether that version takes values of 64 bits. */
  readonly canUse64BitStreamMemOpsV1: boolean;
  /** Whether that version compares by NOR. */
  readonly canUseStreamWaitValueNorV1: boolean;
}

export const computeReaders: Readers<Omit<ComputeProperties, 'name'>> = {
  computeCapabilityMajor: integer('COMPUTE_CAPABILITY_MAJOR'),
  computeCapabilityMinor: integer('COMPUTE_CAPABILITY_MINOR'),
  multiprocessorCount: integer('MULTIPROCESSOR_COUNT'),
  clockRate: integer('CLOCK_RATE'),
  warpSize: integer('WARP_SIZE'),
  maxThreadsPerBlock: integer('MAX_THREADS_PER_BLOCK'),
  maxBlockDim: extents('MAX_BLOCK_DIM_X', 'MAX_BLOCK_DIM_Y', 'MAX_BLOCK_DIM_Z'),
  maxGridDim: extents('MAX_GRID_DIM_X', 'MAX_GRID_DIM_Y', 'MAX_GRID_DIM_Z'),
  maxRegistersPerBlock: integer('MAX_REGISTERS_PER_BLOCK'),
  maxSharedMemoryPerBlock: integer('MAX_SHARED_MEMORY_PER_BLOCK'),
  maxSharedMemoryPerBlockOptin: integer('MAX_SHARED_MEMORY_PER_BLOCK_OPTIN'),
  reservedSharedMemoryPerBlock: integer('RESERVED_SHARED_MEMORY_PER_BLOCK'),
  maxThreadsPerMultiprocessor: integer('MAX_THREADS_PER_MULTIPROCESSOR'),
  maxBlocksPerMultiprocessor: integer('MAX_BLOCKS_PER_MULTIPROCESSOR'),
  maxRegistersPerMultiprocessor: integer('MAX_REGISTERS_PER_MULTIPROCESSOR'),
  maxSharedMemoryPerMultiprocessor: integer('MAX_SHARED_MEMORY_PER_MULTIPROCESSOR'),
  singleToDoublePrecisionPerfRatio: integer('SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO'),
  concurrentKernels: flag('CONCURRENT_KERNELS'),
  asyncEngineCount: integer('ASYNC_ENGINE_COUNT'),
  streamPrioritiesSupported: flag('STREAM_PRIORITIES_SUPPORTED'),
  computePreemptionSupported: flag('COMPUTE_PREEMPTION_SUPPORTED'),
  kernelExecTimeout: flag('KERNEL_EXEC_TIMEOUT'),
  cooperativeLaunch: flag('COOPERATIVE_LAUNCH'),
  clusterLaunch: flag('CLUSTER_LAUNCH'),
  tensorMapAccessSupported: flag('TENSOR_MAP_ACCESS_SUPPORTED'),
  unifiedFunctionPointers: flag('UNIFIED_FUNCTION_POINTERS'),
  memSyncDomainCount: integer('MEM_SYNC_DOMAIN_COUNT'),
  canUse64BitStreamMemOps: flag('CAN_USE_64_BIT_STREAM_MEM_OPS'),
  canUseStreamWaitValueNor: flag('CAN_USE_STREAM_WAIT_VALUE_NOR'),
  canFlushRemoteWrites: flag('CAN_FLUSH_REMOTE_WRITES'),
  atomicReductionSupported: flag('ATOMIC_REDUCTION_SUPPORTED'),
  gpuOverlap: flag('GPU_OVERLAP'),
  cooperativeMultiDeviceLaunch: flag('COOPERATIVE_MULTI_DEVICE_LAUNCH'),
  canUseStreamMemOpsV1: flag('CAN_USE_STREAM_MEM_OPS_V1'),
  canUse64BitStreamMemOpsV1: flag('CAN_USE_64_BIT_STREAM_MEM_OPS_V1'),
  canUseStreamWaitValueNorV1: flag('CAN_USE_STREAM_WAIT_VALUE_NOR_V1'),
};
