import { flag, integer, oneOf, type Readers, someOf, unsigned } from './readers.js';

/** Where a GPU sits in its machine, and what it can share with the rest. */
export interface SystemProperties {
  /** Whether any number of processes, none or one may use it. */
  readonly computeMode: 'default' | 'prohibited' | 'exclusiveProcess';
  /** Whether its work goes through the Multi-Process Service. */
  readonly mpsEnabled: boolean | undefined;
  /** Whether Windows drives it as a device for computing alone. */
  readonly tccDriver: boolean;
  /** Whether its memory is the host's. */
  readonly integrated: boolean;
  /** Whether its card has other GPUs. */
  readonly multiGpuBoard: boolean;
  /** The same for all the GPUs of one card. */
  readonly multiGpuBoardGroupId: number;
  /** The domain in its PCI address. */
  readonly pciDomainId: number;
  /** The bus in its PCI address. */
  readonly pciBusId: number;
  /** The slot in its PCI address. */
  readonly pciDeviceId: number;
  /** Its model in the upper 16 bits, and its vendor in the lower. */
  readonly gpuPciDeviceId: number | undefined;
  /** Its card's model in the upper 16 bits, and that card's vendor in the lower. */
  readonly gpuPciSubsystemId: number | undefined;
  /** Whether the system sees its memory as a NUMA node. */
  readonly numaConfig: 'none' | 'numaNode' | undefined;
  /** The number of that node. */
  readonly numaId: number | undefined;
  /** The host's nearest NUMA node, or -1 if the host has none. */
  readonly hostNumaId: number | undefined;
  /** Whether memory on a NUMA node can be shared with other machines. */
  readonly hostNumaMultinodeIpcSupported: boolean | undefined;
  /** Whether events can be shared between processes. */
  readonly ipcEventSupported: boolean;
  /** Whether its memory can be exported as a dma-buf of Linux. */
  readonly dmaBufSupported: boolean;
  /** Whether pinned memory can be exported in that way. */
  readonly hostAllocDmaBufSupported: boolean | undefined;
  /** Whether other PCI devices, such as network cards, can reach its memory. */
  readonly gpuDirectRdmaSupported: boolean;
  /** Whether they can reach virtual memory too. */
  readonly gpuDirectRdmaWithCudaVmmSupported: boolean;
  /** How their writes can be flushed: by a call on the host, or in a stream. */
  readonly gpuDirectRdmaFlushWritesOptions: readonly ('host' | 'memOps')[];
  /** The devices that see their writes with no flush. */
  readonly gpuDirectRdmaWritesOrdering: 'none' | 'owner' | 'allDevices';
  /** Whether it takes the timeline semaphores of a graphics API. */
  readonly timelineSemaphoreInteropSupported: boolean;
  /** Whether CUDA can run within a context of Direct3D 12. */
  readonly d3d12CigSupported: boolean | undefined;
  /** Whether CUDA can run within a context of Vulkan. */
  readonly vulkanCigSupported: boolean | undefined;
}

export const systemReaders: Readers<SystemProperties> = {
  computeMode: oneOf('COMPUTE_MODE', { default: 0, prohibited: 2, exclusiveProcess: 3 }),
  mpsEnabled: flag('MPS_ENABLED'),
  tccDriver: flag('TCC_DRIVER'),
  integrated: flag('INTEGRATED'),
  multiGpuBoard: flag('MULTI_GPU_BOARD'),
  multiGpuBoardGroupId: integer('MULTI_GPU_BOARD_GROUP_ID'),
  pciDomainId: integer('PCI_DOMAIN_ID'),
  pciBusId: integer('PCI_BUS_ID'),
  pciDeviceId: integer('PCI_DEVICE_ID'),
  gpuPciDeviceId: unsigned('GPU_PCI_DEVICE_ID'),
  gpuPciSubsystemId: unsigned('GPU_PCI_SUBSYSTEM_ID'),
  numaConfig: oneOf('NUMA_CONFIG', { none: 0, numaNode: 1 }),
  numaId: integer('NUMA_ID'),
  hostNumaId: integer('HOST_NUMA_ID'),
  hostNumaMultinodeIpcSupported: flag('HOST_NUMA_MULTINODE_IPC_SUPPORTED'),
  ipcEventSupported: flag('IPC_EVENT_SUPPORTED'),
  dmaBufSupported: flag('DMA_BUF_SUPPORTED'),
  hostAllocDmaBufSupported: flag('HOST_ALLOC_DMA_BUF_SUPPORTED'),
  gpuDirectRdmaSupported: flag('GPU_DIRECT_RDMA_SUPPORTED'),
  gpuDirectRdmaWithCudaVmmSupported: flag('GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED'),
  gpuDirectRdmaFlushWritesOptions: someOf('GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS', {
    host: 1,
    memOps: 2,
  }),
  gpuDirectRdmaWritesOrdering: oneOf('GPU_DIRECT_RDMA_WRITES_ORDERING', {
    none: 0,
    owner: 100,
    allDevices: 200,
  }),
  timelineSemaphoreInteropSupported: flag('TIMELINE_SEMAPHORE_INTEROP_SUPPORTED'),
  d3d12CigSupported: flag('D3D12_CIG_SUPPORTED'),
  vulkanCigSupported: flag('VULKAN_CIG_SUPPORTED'),
};
