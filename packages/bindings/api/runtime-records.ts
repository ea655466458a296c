import type { LibraryDescription } from './description.js';
import { address, argumentsOf, array, callback, flags, keyedBy, named } from './roles.js';

export const runtimeRecords: NonNullable<LibraryDescription['records']> = {
  [`cudaDevWorkqueueResource cudaIpcEventHandle_t cudaIpcMemHandle_t cudaMemFabricHandle_t
    cudaMemPoolPtrExportData cudaUUID_t`]: { opaque: true },

  cudaAsyncNotificationInfo_t: { fields: { info: keyedBy('type') } },
  'cudaAsyncNotificationInfo_t::info': {
    members: { cudaAsyncNotificationTypeOverBudget: 'overBudget' },
  },
  cudaMemPoolProps: { fields: { handleTypes: flags } },
  cudaDeviceProp: { fields: { luid: { role: 'value', type: 'unsigned char[8]' } } },
  cudaDevResource: {
    hasHiddenState: true,
    fields: { nextResource: address },
    key: 'type',
    members: named('cudaDevResourceType', {
      Sm: 'sm',
      WorkqueueConfig: 'wqConfig',
      Workqueue: 'wq',
    }),
  },

  cudaLaunchConfig_t: { fields: { attrs: array('numAttrs') } },
  cudaLaunchAttribute: { fields: { val: keyedBy('id') } },
  cudaLaunchAttributeValue: {
    members: named('cudaLaunchAttribute', {
      AccessPolicyWindow: 'accessPolicyWindow',
      Cooperative: 'cooperative',
      SynchronizationPolicy: 'syncPolicy',
      ClusterDimension: 'clusterDim',
      ClusterSchedulingPolicyPreference: 'clusterSchedulingPolicyPreference',
      ProgrammaticStreamSerialization: 'programmaticStreamSerializationAllowed',
      ProgrammaticEvent: 'programmaticEvent',
      Priority: 'priority',
      MemSyncDomainMap: 'memSyncDomainMap',
      MemSyncDomain: 'memSyncDomain',
      PreferredClusterDimension: 'preferredClusterDim',
      LaunchCompletionEvent: 'launchCompletionEvent',
      DeviceUpdatableKernelNode: 'deviceUpdatableKernelNode',
      PreferredSharedMemoryCarveout: 'sharedMemCarveout',
      NvlinkUtilCentricScheduling: 'nvlinkUtilCentricScheduling',
      PortableClusterSizeMode: 'portableClusterSizeMode',
      SharedMemoryMode: 'sharedMemoryMode',
    }),
  },
  'cudaLaunchAttributeValue::deviceUpdatableKernelNode': { writesBack: 'devNode' },
  cudaLaunchParams: { fields: { args: argumentsOf('func') } },

  cudaGraphNodeParams: {
    key: 'type',
    members: named('cudaGraphNodeType', {
      Kernel: 'kernel',
      Memcpy: 'memcpy',
      Memset: 'memset',
      Host: 'host',
      Graph: 'graph',
      WaitEvent: 'eventWait',
      EventRecord: 'eventRecord',
      ExtSemaphoreSignal: 'extSemSignal',
      ExtSemaphoreWait: 'extSemWait',
      MemAlloc: 'alloc',
      MemFree: 'free',
      Conditional: 'conditional',
    }),
  },
  cudaKernelNodeParams: { fields: { kernelParams: argumentsOf('func'), extra: address } },
  cudaKernelNodeParamsV2: {
    fields: { kernelParams: argumentsOf('func'), extra: address },
    key: 'functionType',
    members: named('cudaKernelFunctionType', {
      Unspecified: 'func',
      DeviceEntry: 'func',
      Kernel: 'kern',
      Function: 'cuFunc',
    }),
  },
  'cudaHostNodeParams cudaHostNodeParamsV2': { fields: { fn: callback('in graph') } },
  cudaConditionalNodeParams: {
    fields: { phGraph_out: { role: 'borrowed', count: 'size', countGiven: true } },
  },
  'cudaMemAllocNodeParams cudaMemAllocNodeParamsV2': {
    fields: { accessDescs: array('accessDescCount') },
  },
  [`cudaExternalSemaphoreSignalNodeParams cudaExternalSemaphoreSignalNodeParamsV2
    cudaExternalSemaphoreWaitNodeParams cudaExternalSemaphoreWaitNodeParamsV2`]: {
    fields: { extSemArray: array('numExtSems'), paramsArray: array('numExtSems') },
  },

  cudaResourceDesc: { fields: { res: keyedBy('resType') } },
  'cudaResourceDesc::res': {
    members: named('cudaResourceType', {
      Array: 'array',
      MipmappedArray: 'mipmap',
      Linear: 'linear',
      Pitch2D: 'pitch2D',
    }),
  },
  cudaMemcpy3DOperand: { fields: { op: keyedBy('type') } },
  'cudaMemcpy3DOperand::op': {
    members: named('cudaMemcpyOperandType', { Pointer: 'ptr', Array: 'array' }),
  },
  cudaEglFrame: { fields: { frame: keyedBy('frameType') } },
  'cudaEglFrame::frame': {
    members: named('cudaEglFrameType', { Array: 'pArray', Pitch: 'pPitch' }),
  },

  'cudaExternalMemoryHandleDesc cudaExternalSemaphoreHandleDesc': {
    fields: { handle: keyedBy('type') },
  },
  'cudaExternalMemoryHandleDesc::handle': {
    members: named('cudaExternalMemoryHandleType', {
      OpaqueFd: 'fd',
      OpaqueWin32: 'win32',
      OpaqueWin32Kmt: 'win32',
      D3D12Heap: 'win32',
      D3D12Resource: 'win32',
      D3D11Resource: 'win32',
      D3D11ResourceKmt: 'win32',
      NvSciBuf: 'nvSciBufObject',
    }),
  },
  'cudaExternalSemaphoreHandleDesc::handle': {
    members: named('cudaExternalSemaphoreHandleType', {
      OpaqueFd: 'fd',
      TimelineSemaphoreFd: 'fd',
      OpaqueWin32: 'win32',
      OpaqueWin32Kmt: 'win32',
      D3D12Fence: 'win32',
      D3D11Fence: 'win32',
      KeyedMutex: 'win32',
      KeyedMutexKmt: 'win32',
      TimelineSemaphoreWin32: 'win32',
      NvSciSync: 'nvSciSyncObj',
    }),
  },
};
