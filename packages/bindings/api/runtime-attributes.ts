import { named, type Role, type TypeTable } from './roles.js';

export const poolAttributes: TypeTable = named('cudaMemPool', {
  ReuseFollowEventDependencies: 'int',
  ReuseAllowOpportunistic: 'int',
  ReuseAllowInternalDependencies: 'int',
  AttrReleaseThreshold: 'unsigned long long',
  AttrReservedMemCurrent: 'unsigned long long',
  AttrReservedMemHigh: 'unsigned long long',
  AttrUsedMemCurrent: 'unsigned long long',
  AttrUsedMemHigh: 'unsigned long long',
  AttrAllocationType: 'cudaMemAllocationType',
  AttrExportHandleTypes: 'unsigned int',
  AttrLocationId: 'int',
  AttrLocationType: 'cudaMemLocationType',
  AttrMaxPoolSize: 'unsigned long long',
  AttrHwDecompressEnabled: 'int',
});

export const graphMemoryAttributes: TypeTable = named('cudaGraphMemAttr', {
  UsedMemCurrent: 'unsigned long long',
  UsedMemHigh: 'unsigned long long',
  ReservedMemCurrent: 'unsigned long long',
  ReservedMemHigh: 'unsigned long long',
});

export const rangeAttributes: TypeTable = named('cudaMemRangeAttribute', {
  ReadMostly: 'int',
  PreferredLocation: 'int',
  AccessedBy: { type: 'int[128]', until: 'cudaInvalidDeviceId' },
  LastPrefetchLocation: 'int',
  PreferredLocationType: 'cudaMemLocationType',
  PreferredLocationId: 'int',
  LastPrefetchLocationType: 'cudaMemLocationType',
  LastPrefetchLocationId: 'int',
});

export const exportedHandles: TypeTable = named('cudaMemHandleType', {
  PosixFileDescriptor: 'int',
  Win32: 'void *',
  Win32Kmt: 'void *',
  Fabric: 'cudaMemFabricHandle_t',
});

export const importedHandles: TypeTable = {
  ...exportedHandles,
  cudaMemHandleTypeFabric: 'const cudaMemFabricHandle_t *',
};

export const jitValues: Role = {
  role: 'optionValues',
  keys: 'jitOptions',
  floats: ['cudaJitWallTime'],
  logs: {
    cudaJitInfoLogBuffer: 'cudaJitInfoLogBufferSizeBytes',
    cudaJitErrorLogBuffer: 'cudaJitErrorLogBufferSizeBytes',
  },
};
