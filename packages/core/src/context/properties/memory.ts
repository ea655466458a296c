import { flag, integer, type Readers, someOf } from './readers.js';

/** A GPU's memory, and the other memory that it can reach. */
export interface MemoryProperties {
  /** Its memory, in bytes. */
  readonly totalMemory: number;
  /** The bytes that `__constant__` variables can take. */
  readonly totalConstantMemory: number;
  /** Of its memory at its fastest, in kHz. */
  readonly memoryClockRate: number;
  /** The lines to its memory, in bits. */
  readonly globalMemoryBusWidth: number;
  /** Whether errors in its memory are corrected. */
  readonly eccEnabled: boolean;
  /** The bytes of its second-level cache. */
  readonly l2CacheSize: number;
  /** The bytes of that cache which can be set aside for data that is to stay. */
  readonly maxPersistingL2CacheSize: number;
  /** The bytes that one access policy can cover. */
  readonly maxAccessPolicyWindowSize: number;
  /** Whether global memory can pass through the first-level cache. */
  readonly globalL1CacheSupported: boolean;
  /** Whether local memory can pass through the first-level cache. */
  readonly localL1CacheSupported: boolean;
  /** The most bytes from one row to the next in a copy. */
  readonly maxPitch: number;
  /** Whether an address means the same here as on the host. */
  readonly unifiedAddressing: boolean;
  /** Whether kernels can reach pinned memory. */
  readonly canMapHostMemory: boolean;
  /** Whether memory that the host already has can be pinned. */
  readonly hostRegisterSupported: boolean;
  /** Whether such memory can be pinned for reading alone. */
  readonly readOnlyHostRegisterSupported: boolean;
  /** Whether such memory keeps its address on the device. */
  readonly canUseHostPointerForRegisteredMem: boolean;
  /** Whether kernels can reach host memory that is not pinned. */
  readonly pageableMemoryAccess: boolean;
  /** Whether they do so with the CPU's own page tables. */
  readonly pageableMemoryAccessUsesHostPageTables: boolean;
  /** Whether it has managed memory. */
  readonly managedMemory: boolean;
  /** Whether the host can touch managed memory while a kernel runs. */
  readonly concurrentManagedAccess: boolean;
  /** Whether the host reads managed memory where it lies on the device. */
  readonly directManagedMemAccessFromHost: boolean;
  /** Whether every atomic operation works across its link to the host. */
  readonly hostNativeAtomicSupported: boolean;
  /** Whether some do and others do not. */
  readonly onlyPartialHostNativeAtomicSupported: boolean | undefined;
  /** Whether it allocates from pools, in stream order. */
  readonly memoryPoolsSupported: boolean;
  /** Whether a pool can be of pinned memory. */
  readonly hostMemoryPoolsSupported: boolean | undefined;
  /** Whether a pool can be on a given NUMA node of the host. */
  readonly hostNumaMemoryPoolsSupported: boolean | undefined;
  /** The handles by which a pool can be shared. */
  readonly mempoolSupportedHandleTypes: readonly ('fd' | 'win32' | 'win32Kmt' | 'fabric')[];
  /** Whether addresses can be reserved, and memory mapped to them. */
  readonly virtualMemoryManagementSupported: boolean;
  /** Whether virtual memory can lie on the host. */
  readonly hostVirtualMemoryManagementSupported: boolean | undefined;
  /** Whether it can lie on a given NUMA node of the host. */
  readonly hostNumaVirtualMemoryManagementSupported: boolean | undefined;
  /** Whether virtual memory can be shared by a file descriptor. */
  readonly handleTypePosixFileDescriptorSupported: boolean;
  /** Whether it can be shared by an NT handle of Windows. */
  readonly handleTypeWin32HandleSupported: boolean;
  /** Whether it can be shared by a KMT handle of Windows. */
  readonly handleTypeWin32KmtHandleSupported: boolean;
  /** Whether it can be shared by a fabric handle. */
  readonly handleTypeFabricSupported: boolean | undefined;
  /** Whether virtual memory can be compressible. */
  readonly genericCompressionSupported: boolean;
  /** Whether one write can reach the memory of several GPUs. */
  readonly multicastSupported: boolean | undefined;
  /** The formats that its hardware decompresses. */
  readonly memDecompressAlgorithms: readonly ('deflate' | 'snappy' | 'lz4')[] | undefined;
  /** The most bytes in one such operation. */
  readonly memDecompressMaximumLength: number | undefined;
}

export const memoryReaders: Readers<Omit<MemoryProperties, 'totalMemory'>> = {
  totalConstantMemory: integer('TOTAL_CONSTANT_MEMORY'),
  memoryClockRate: integer('MEMORY_CLOCK_RATE'),
  globalMemoryBusWidth: integer('GLOBAL_MEMORY_BUS_WIDTH'),
  eccEnabled: flag('ECC_ENABLED'),
  l2CacheSize: integer('L2_CACHE_SIZE'),
  maxPersistingL2CacheSize: integer('MAX_PERSISTING_L2_CACHE_SIZE'),
  maxAccessPolicyWindowSize: integer('MAX_ACCESS_POLICY_WINDOW_SIZE'),
  globalL1CacheSupported: flag('GLOBAL_L1_CACHE_SUPPORTED'),
  localL1CacheSupported: flag('LOCAL_L1_CACHE_SUPPORTED'),
  maxPitch: integer('MAX_PITCH'),
  unifiedAddressing: flag('UNIFIED_ADDRESSING'),
  canMapHostMemory: flag('CAN_MAP_HOST_MEMORY'),
  hostRegisterSupported: flag('HOST_REGISTER_SUPPORTED'),
  readOnlyHostRegisterSupported: flag('READ_ONLY_HOST_REGISTER_SUPPORTED'),
  canUseHostPointerForRegisteredMem: flag('CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM'),
  pageableMemoryAccess: flag('PAGEABLE_MEMORY_ACCESS'),
  pageableMemoryAccessUsesHostPageTables: flag('PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES'),
  managedMemory: flag('MANAGED_MEMORY'),
  concurrentManagedAccess: flag('CONCURRENT_MANAGED_ACCESS'),
  directManagedMemAccessFromHost: flag('DIRECT_MANAGED_MEM_ACCESS_FROM_HOST'),
  hostNativeAtomicSupported: flag('HOST_NATIVE_ATOMIC_SUPPORTED'),
  onlyPartialHostNativeAtomicSupported: flag('ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED'),
  memoryPoolsSupported: flag('MEMORY_POOLS_SUPPORTED'),
  hostMemoryPoolsSupported: flag('HOST_MEMORY_POOLS_SUPPORTED'),
  hostNumaMemoryPoolsSupported: flag('HOST_NUMA_MEMORY_POOLS_SUPPORTED'),
  mempoolSupportedHandleTypes: someOf('MEMPOOL_SUPPORTED_HANDLE_TYPES', {
    fd: 1,
    win32: 2,
    win32Kmt: 4,
    fabric: 8,
  }),
  virtualMemoryManagementSupported: flag('VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED'),
  hostVirtualMemoryManagementSupported: flag('HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED'),
  hostNumaVirtualMemoryManagementSupported: flag('HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED'),
  handleTypePosixFileDescriptorSupported: flag('HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED'),
  handleTypeWin32HandleSupported: flag('HANDLE_TYPE_WIN32_HANDLE_SUPPORTED'),
  handleTypeWin32KmtHandleSupported: flag('HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED'),
  handleTypeFabricSupported: flag('HANDLE_TYPE_FABRIC_SUPPORTED'),
  genericCompressionSupported: flag('GENERIC_COMPRESSION_SUPPORTED'),
  multicastSupported: flag('MULTICAST_SUPPORTED'),
  memDecompressAlgorithms: someOf('MEM_DECOMPRESS_ALGORITHM_MASK', {
    deflate: 1,
    snappy: 2,
    lz4: 4,
  }),
  memDecompressMaximumLength: integer('MEM_DECOMPRESS_MAXIMUM_LENGTH'),
};
