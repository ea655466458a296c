import type { LibraryDescription } from './description.js';
import {
  address,
  argumentsOf,
  array,
  callback,
  flags,
  input,
  keyedBy,
  named,
  optional,
} from './roles.js';

export const driverRecords: NonNullable<LibraryDescription['records']> = {
  [`CUipcEventHandle CUipcMemHandle CUmemFabricHandle CUmemPoolPtrExportData CUtensorMap CUuuid
    CUdevWorkqueueResource`]: { opaque: true },

  CUasyncNotificationInfo: { fields: { info: keyedBy('type') } },
  'CUasyncNotificationInfo::info': {
    members: { CU_ASYNC_NOTIFICATION_TYPE_OVER_BUDGET: 'overBudget' },
  },
  CUmemAllocationProp: { fields: { requestedHandleTypes: flags } },
  CUmemPoolProps: { fields: { handleTypes: flags } },
  CUcheckpointRestoreArgs: { fields: { gpuPairs: array('gpuPairsCount') } },
  CUctxCreateParams: {
    fields: { execAffinityParams: array('numExecAffinityParams'), cigParams: optional },
  },
  CUstreamCigCaptureParams: { fields: { streamCigParams: input } },
  CUmemDecompressParams: { fields: { dstActBytes: address } },
  CUdevResource: {
    hasHiddenState: true,
    fields: { nextResource: address },
    key: 'type',
    members: named('CU_DEV_RESOURCE_TYPE_', {
      SM: 'sm',
      WORKQUEUE_CONFIG: 'wqConfig',
      WORKQUEUE: 'wq',
    }),
  },

  CUlaunchConfig: { fields: { attrs: array('numAttrs') } },
  CUlaunchAttribute: { fields: { value: keyedBy('id') } },
  CUlaunchAttributeValue: {
    members: named('CU_LAUNCH_ATTRIBUTE_', {
      ACCESS_POLICY_WINDOW: 'accessPolicyWindow',
      COOPERATIVE: 'cooperative',
      SYNCHRONIZATION_POLICY: 'syncPolicy',
      CLUSTER_DIMENSION: 'clusterDim',
      CLUSTER_SCHEDULING_POLICY_PREFERENCE: 'clusterSchedulingPolicyPreference',
      PROGRAMMATIC_STREAM_SERIALIZATION: 'programmaticStreamSerializationAllowed',
      PROGRAMMATIC_EVENT: 'programmaticEvent',
      PRIORITY: 'priority',
      MEM_SYNC_DOMAIN_MAP: 'memSyncDomainMap',
      MEM_SYNC_DOMAIN: 'memSyncDomain',
      PREFERRED_CLUSTER_DIMENSION: 'preferredClusterDim',
      LAUNCH_COMPLETION_EVENT: 'launchCompletionEvent',
      DEVICE_UPDATABLE_KERNEL_NODE: 'deviceUpdatableKernelNode',
      PREFERRED_SHARED_MEMORY_CARVEOUT: 'sharedMemCarveout',
      NVLINK_UTIL_CENTRIC_SCHEDULING: 'nvlinkUtilCentricScheduling',
      PORTABLE_CLUSTER_SIZE_MODE: 'portableClusterSizeMode',
      SHARED_MEMORY_MODE: 'sharedMemoryMode',
    }),
  },
  'CUlaunchAttributeValue::deviceUpdatableKernelNode': { writesBack: 'devNode' },
  CUDA_LAUNCH_PARAMS: { fields: { kernelParams: argumentsOf('function') } },

  CUgraphNodeParams: {
    key: 'type',
    members: named('CU_GRAPH_NODE_TYPE_', {
      KERNEL: 'kernel',
      MEMCPY: 'memcpy',
      MEMSET: 'memset',
      HOST: 'host',
      GRAPH: 'graph',
      WAIT_EVENT: 'eventWait',
      EVENT_RECORD: 'eventRecord',
      EXT_SEMAS_SIGNAL: 'extSemSignal',
      EXT_SEMAS_WAIT: 'extSemWait',
      MEM_ALLOC: 'alloc',
      MEM_FREE: 'free',
      BATCH_MEM_OP: 'memOp',
      CONDITIONAL: 'conditional',
    }),
  },
  CUDA_KERNEL_NODE_PARAMS_v1: { fields: { kernelParams: argumentsOf('func'), extra: address } },
  'CUDA_KERNEL_NODE_PARAMS_v2 CUDA_KERNEL_NODE_PARAMS_v3': {
    fields: { kernelParams: argumentsOf('func', 'kern'), extra: address },
  },
  'CUDA_HOST_NODE_PARAMS_v1 CUDA_HOST_NODE_PARAMS_v2': { fields: { fn: callback('in graph') } },
  CUDA_CONDITIONAL_NODE_PARAMS: {
    fields: { phGraph_out: { role: 'borrowed', count: 'size', countGiven: true } },
  },
  'CUDA_MEM_ALLOC_NODE_PARAMS_v1 CUDA_MEM_ALLOC_NODE_PARAMS_v2': {
    fields: { accessDescs: array('accessDescCount') },
  },
  'CUDA_BATCH_MEM_OP_NODE_PARAMS_v1 CUDA_BATCH_MEM_OP_NODE_PARAMS_v2': {
    fields: { paramArray: array('count') },
  },
  [`CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v1 CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2
    CUDA_EXT_SEM_WAIT_NODE_PARAMS_v1 CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2`]: {
    fields: { extSemArray: array('numExtSems'), paramsArray: array('numExtSems') },
  },

  CUstreamBatchMemOpParams: {
    key: 'operation',
    members: named('CU_STREAM_MEM_OP_', {
      WAIT_VALUE_32: 'waitValue',
      WAIT_VALUE_64: 'waitValue',
      WRITE_VALUE_32: 'writeValue',
      WRITE_VALUE_64: 'writeValue',
      FLUSH_REMOTE_WRITES: 'flushRemoteWrites',
      BARRIER: 'memoryBarrier',
      ATOMIC_REDUCTION: 'atomicReduction',
    }),
  },
  'CUstreamBatchMemOpParams_v1::waitValue': {
    key: 'operation',
    members: named('CU_STREAM_MEM_OP_WAIT_VALUE_', { 32: 'value', 64: 'value64' }),
  },
  'CUstreamBatchMemOpParams_v1::writeValue': {
    key: 'operation',
    members: named('CU_STREAM_MEM_OP_WRITE_VALUE_', { 32: 'value', 64: 'value64' }),
  },

  CUDA_RESOURCE_DESC: { fields: { res: keyedBy('resType') } },
  'CUDA_RESOURCE_DESC_v1::res': {
    members: named('CU_RESOURCE_TYPE_', {
      ARRAY: 'array',
      MIPMAPPED_ARRAY: 'mipmap',
      LINEAR: 'linear',
      PITCH2D: 'pitch2D',
    }),
  },
  CUarrayMapInfo: {
    fields: { resource: keyedBy('resourceType'), subresource: keyedBy('subresourceType') },
  },
  'CUarrayMapInfo_v1::resource': {
    members: named('CU_RESOURCE_TYPE_', { ARRAY: 'array', MIPMAPPED_ARRAY: 'mipmap' }),
  },
  'CUarrayMapInfo_v1::subresource': {
    members: named('CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_', {
      SPARSE_LEVEL: 'sparseLevel',
      MIPTAIL: 'miptail',
    }),
  },
  CUmemcpy3DOperand: { fields: { op: keyedBy('type') } },
  'CUmemcpy3DOperand_v1::op': {
    members: named('CU_MEMCPY_OPERAND_TYPE_', { POINTER: 'ptr', ARRAY: 'array' }),
  },
  CUeglFrame: { fields: { frame: keyedBy('frameType') } },
  'CUeglFrame_v1::frame': {
    members: named('CU_EGL_FRAME_TYPE_', { ARRAY: 'pArray', PITCH: 'pPitch' }),
  },

  'CUDA_EXTERNAL_MEMORY_HANDLE_DESC CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC': {
    fields: { handle: keyedBy('type') },
  },
  'CUDA_EXTERNAL_MEMORY_HANDLE_DESC_v1::handle': {
    members: named('CU_EXTERNAL_MEMORY_HANDLE_TYPE_', {
      OPAQUE_FD: 'fd',
      DMABUF_FD: 'fd',
      OPAQUE_WIN32: 'win32',
      OPAQUE_WIN32_KMT: 'win32',
      D3D12_HEAP: 'win32',
      D3D12_RESOURCE: 'win32',
      D3D11_RESOURCE: 'win32',
      D3D11_RESOURCE_KMT: 'win32',
      NVSCIBUF: 'nvSciBufObject',
    }),
  },
  'CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_v1::handle': {
    members: named('CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_', {
      OPAQUE_FD: 'fd',
      TIMELINE_SEMAPHORE_FD: 'fd',
      OPAQUE_WIN32: 'win32',
      OPAQUE_WIN32_KMT: 'win32',
      D3D12_FENCE: 'win32',
      D3D11_FENCE: 'win32',
      D3D11_KEYED_MUTEX: 'win32',
      D3D11_KEYED_MUTEX_KMT: 'win32',
      TIMELINE_SEMAPHORE_WIN32: 'win32',
      NVSCISYNC: 'nvSciSyncObj',
    }),
  },
};
