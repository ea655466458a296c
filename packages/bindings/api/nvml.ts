import type { LibraryDescription } from './description.js';
import { metadataSize, nvmlRecords } from './nvml-records.js';
import { always, array, inOut, input, list, text } from './roles.js';

export const nvml: LibraryDescription = {
  name: 'nvml',
  file: 'nvml',
  headers: ['nvml.h'],
  prefix: /^nvml/,
  status: 'nvmlReturn_t',
  tooSmall: 'NVML_ERROR_INSUFFICIENT_SIZE',
  explains: 'nvmlErrorString',
  hasVersionedStructs: true,
  reference: 'deploy/nvml-api/',
  blocks: {
    // Any query may ask the hardware. The two affinity calls act on the thread that makes them.
    cpu: 'nvml(?!ErrorString|Device(Set|Clear)CpuAffinity).*',
    gpu: 'nvmlEventSetWait nvmlSystemEventSetWait',
  },
  functions: {
    // Text
    [`nvmlDeviceGetBoardPartNumber nvmlDeviceGetInforomImageVersion nvmlDeviceGetInforomVersion
      nvmlDeviceGetName nvmlDeviceGetSerial nvmlDeviceGetUUID nvmlDeviceGetVbiosVersion
      nvmlSystemGetDriverVersion nvmlSystemGetNVMLVersion nvmlVgpuInstanceGetGpuPciId
      nvmlVgpuInstanceGetVmDriverVersion`]: {
      parameters: {
        name: text('length'),
        partNumber: text('length'),
        serial: text('length'),
        uuid: text('length'),
        version: text('length'),
        vgpuPciId: text('length'),
      },
    },
    [`nvmlVgpuInstanceGetMdevUUID nvmlVgpuInstanceGetUUID nvmlVgpuInstanceGetVmID
      nvmlVgpuTypeGetClass nvmlVgpuTypeGetLicense nvmlVgpuTypeGetName`]: {
      parameters: {
        mdevUuid: text('size'),
        uuid: text('size'),
        vmId: text('size'),
        vgpuTypeClass: text('size'),
        vgpuTypeLicenseString: text('size'),
        vgpuTypeName: text('size'),
      },
    },
    // A path, which is cut short without a word if it does not fit.
    nvmlSystemGetProcessName: { parameters: { name: list('length', { reserve: 4096 }) } },
    nvmlDeviceGetPgpuMetadataString: { parameters: { pgpuMetadata: text('bufferSize') } },
    nvmlDeviceGetGspFirmwareVersion: { parameters: { version: { role: 'out', of: 'char[256]' } } },
    nvmlSystemGetDriverBranch: { parameters: { length: { role: 'constant', value: 80 } } },

    // Lists whose length the function reports
    [`nvmlDeviceGetAccountingPids nvmlDeviceGetGpuInstancePossiblePlacements
      nvmlDeviceGetSupportedGraphicsClocks nvmlDeviceGetSupportedMemoryClocks
      nvmlDeviceGetTopologyNearestGpus nvmlGpuInstanceGetComputeInstancePossiblePlacements
      nvmlSystemGetTopologyGpuSet nvmlVgpuInstanceGetAccountingPids`]: {
      parameters: {
        clocksMHz: list('count'),
        deviceArray: list('count'),
        pids: list('count'),
        placements: list('count'),
      },
    },
    [`nvmlDeviceGetComputeRunningProcesses nvmlDeviceGetGraphicsRunningProcesses
      nvmlDeviceGetMPSComputeRunningProcesses`]: { parameters: { infos: list('infoCount') } },
    [`nvmlDeviceGetEncoderSessions nvmlDeviceGetFBCSessions nvmlVgpuInstanceGetEncoderSessions
      nvmlVgpuInstanceGetFBCSessions`]: {
      parameters: { sessionInfo: list('sessionCount'), sessionInfos: list('sessionCount') },
    },
    'nvmlDeviceGetActiveVgpus nvmlDeviceGetCreatableVgpus nvmlDeviceGetSupportedVgpus': {
      parameters: { vgpuInstances: list('vgpuCount'), vgpuTypeIds: list('vgpuCount') },
    },
    'nvmlDeviceGetRetiredPages nvmlDeviceGetRetiredPages_v2': {
      parameters: { addresses: list('pageCount'), timestamps: list('pageCount') },
    },
    nvmlDeviceGetSamples: {
      parameters: { samples: list('sampleCount', { key: 'sampleValType' }) },
    },
    nvmlDeviceGetProcessUtilization: { parameters: { utilization: list('processSamplesCount') } },
    nvmlDeviceGetVgpuProcessUtilization: {
      parameters: { utilizationSamples: list('vgpuProcessSamplesCount') },
    },
    nvmlDeviceGetVgpuUtilization: {
      parameters: {
        utilizationSamples: list('vgpuInstanceSamplesCount', { key: 'sampleValType' }),
      },
    },
    'nvmlDeviceGetVgpuMetadata nvmlVgpuInstanceGetMetadata': {
      parameters: { bufferSize: { role: 'constant', value: metadataSize } },
    },
    // These refuse a null array.
    nvmlSystemGetHicVersion: { parameters: { hwbcEntries: list('hwbcCount', { reserve: 16 }) } },
    nvmlUnitGetDevices: { parameters: { devices: list('deviceCount', { reserve: 16 }) } },
    // These cannot be told the capacity. A GPU splits eight ways at most.
    'nvmlDeviceGetGpuInstances nvmlGpuInstanceGetComputeInstances': {
      parameters: {
        gpuInstances: list('count', { reserve: 256 }),
        computeInstances: list('count', { reserve: 256 }),
      },
    },

    // Other arrays
    [`nvmlDeviceGetCpuAffinity nvmlDeviceGetCpuAffinityWithinScope
      nvmlDeviceGetMemoryAffinity`]: {
      parameters: {
        cpuSet: list('cpuSetSize', { reserve: 'given' }),
        nodeSet: list('nodeSetSize', { reserve: 'given' }),
      },
    },
    nvmlDeviceGetSupportedPerformanceStates: {
      parameters: {
        pstates: { role: 'out', of: { type: 'nvmlPstates_t[16]', until: 'NVML_PSTATE_UNKNOWN' } },
        size: { role: 'constant', value: 16 * 4 },
      },
    },
    'nvmlDeviceClearFieldValues nvmlDeviceGetFieldValues': {
      parameters: { values: array('valuesCount', { returned: true }) },
    },

    // Structs that hold both the question and the answer
    nvmlDeviceGetClockOffsets: { parameters: { info: inOut } },
    nvmlDeviceGetConfComputeGpuAttestationReport: { parameters: { gpuAtstReport: inOut } },
    nvmlDeviceGetCoolerInfo: { parameters: { coolerInfo: inOut } },
    nvmlDeviceGetFanSpeedRPM: { parameters: { fanSpeed: inOut } },
    nvmlDeviceGetProcessesUtilizationInfo: { parameters: { procesesUtilInfo: inOut } },
    nvmlDeviceGetRunningProcessDetailList: { parameters: { plist: inOut } },
    nvmlDeviceGetTemperatureV: { parameters: { temperature: inOut } },
    nvmlDeviceGetVgpuInstancesUtilizationInfo: { parameters: { vgpuUtilInfo: inOut } },
    nvmlDeviceGetVgpuProcessesUtilizationInfo: { parameters: { vgpuProcUtilInfo: inOut } },
    'nvmlDeviceGetVgpuTypeCreatablePlacements nvmlDeviceGetVgpuTypeSupportedPlacements': {
      parameters: { pPlacementList: inOut },
    },
    nvmlDeviceReadPRMCounters_v1: { parameters: { counterList: inOut } },
    nvmlDeviceReadWritePRM_v1: { parameters: { buffer: inOut } },
    nvmlGpmMetricsGet: { parameters: { metricsGet: inOut } },
    nvmlGpuInstanceGetVgpuTypeCreatablePlacements: {
      parameters: { pCreatablePlacementInfo: inOut },
    },
    [`nvmlDeviceGetVgpuSchedulerLog_v2 nvmlDeviceGetVgpuSchedulerState_v2
      nvmlGpuInstanceGetVgpuSchedulerLog nvmlGpuInstanceGetVgpuSchedulerLog_v2
      nvmlGpuInstanceGetVgpuSchedulerState nvmlGpuInstanceGetVgpuSchedulerState_v2`]: {
      parameters: { pSchedulerLogInfo: inOut, pSchedulerStateInfo: inOut },
    },
    nvmlSystemEventSetWait: { parameters: { request: inOut } },
    nvmlVgpuTypeGetMaxInstancesPerGpuInstance: { parameters: { pMaxInstance: inOut } },
    nvmlDeviceSetMigMode: { parameters: { activationStatus: always } },

    // Inputs that are not declared const
    [`nvmlDeviceDiscoverGpus nvmlDeviceModifyDrainState nvmlDeviceQueryDrainState
      nvmlDeviceRemoveGpu`]: { parameters: { pciInfo: input } },
    [`nvmlDevicePowerSmoothingActivatePresetProfile nvmlDevicePowerSmoothingSetState
      nvmlDevicePowerSmoothingUpdatePresetProfileParam`]: {
      parameters: { profile: input, state: input },
    },
    'nvmlDeviceSetClockOffsets nvmlDeviceSetNvLinkDeviceLowPowerThreshold': {
      parameters: { info: input },
    },
    nvmlDeviceSetHostname_v1: { parameters: { hostname: input } },
    nvmlDeviceSetNvLinkUtilizationControl: { parameters: { control: input } },
    nvmlDeviceSetNvlinkBwMode: { parameters: { setBwMode: input } },
    nvmlDeviceSetPowerManagementLimit_v2: { parameters: { powerValue: input } },
    nvmlDeviceSetPowerMizerMode_v1: { parameters: { powerMizerMode: input } },
    nvmlDeviceSetRusdSettings_v1: { parameters: { settings: input } },
    nvmlDeviceSetTemperatureThreshold: { parameters: { temp: input } },
    [`nvmlDeviceSetVgpuSchedulerState nvmlDeviceSetVgpuSchedulerState_v2
      nvmlGpuInstanceSetVgpuSchedulerState nvmlGpuInstanceSetVgpuSchedulerState_v2`]: {
      parameters: { pScheduler: input, pSchedulerState: input },
    },
    [`nvmlDeviceWorkloadPowerProfileClearRequestedProfiles
      nvmlDeviceWorkloadPowerProfileSetRequestedProfiles
      nvmlDeviceWorkloadPowerProfileUpdateProfiles_v1`]: {
      parameters: { requestedProfiles: input, updateProfiles: input },
    },
    nvmlGetVgpuCompatibility: { parameters: { vgpuMetadata: input, pgpuMetadata: input } },
    nvmlSetVgpuVersion: { parameters: { vgpuVersion: input } },
    'nvmlSystemEventSetFree nvmlSystemRegisterEvents': { parameters: { request: input } },
    nvmlSystemSetConfComputeKeyRotationThresholdInfo: {
      parameters: { pKeyRotationThrInfo: input },
    },
  },
  regular: `
    nvmlComputeInstanceGetInfo nvmlDeviceCreateGpuInstance
    nvmlDeviceCreateGpuInstanceWithPlacement nvmlDeviceGetAPIRestriction
    nvmlDeviceGetAccountingBufferSize nvmlDeviceGetAccountingMode nvmlDeviceGetAccountingStats
    nvmlDeviceGetAdaptiveClockInfoStatus nvmlDeviceGetAddressingMode
    nvmlDeviceGetApplicationsClock nvmlDeviceGetArchitecture nvmlDeviceGetAttributes
    nvmlDeviceGetAutoBoostedClocksEnabled nvmlDeviceGetBAR1MemoryInfo nvmlDeviceGetBoardId
    nvmlDeviceGetBrand nvmlDeviceGetBridgeChipInfo nvmlDeviceGetBusType nvmlDeviceGetC2cModeInfoV
    nvmlDeviceGetCapabilities nvmlDeviceGetClkMonStatus nvmlDeviceGetClock nvmlDeviceGetClockInfo
    nvmlDeviceGetComputeInstanceId nvmlDeviceGetComputeMode nvmlDeviceGetConfComputeGpuCertificate
    nvmlDeviceGetConfComputeMemSizeInfo nvmlDeviceGetConfComputeProtectedMemoryUsage
    nvmlDeviceGetCount nvmlDeviceGetCudaComputeCapability nvmlDeviceGetCurrPcieLinkGeneration
    nvmlDeviceGetCurrPcieLinkWidth nvmlDeviceGetCurrentClockFreqs
    nvmlDeviceGetCurrentClocksEventReasons nvmlDeviceGetCurrentClocksThrottleReasons
    nvmlDeviceGetDecoderUtilization nvmlDeviceGetDefaultApplicationsClock
    nvmlDeviceGetDefaultEccMode nvmlDeviceGetDetailedEccErrors
    nvmlDeviceGetDeviceHandleFromMigDeviceHandle nvmlDeviceGetDisplayActive
    nvmlDeviceGetDisplayMode nvmlDeviceGetDramEncryptionMode nvmlDeviceGetDriverModel
    nvmlDeviceGetDynamicPstatesInfo nvmlDeviceGetEccMode nvmlDeviceGetEncoderCapacity
    nvmlDeviceGetEncoderStats nvmlDeviceGetEncoderUtilization nvmlDeviceGetEnforcedPowerLimit
    nvmlDeviceGetFBCStats nvmlDeviceGetFanControlPolicy_v2 nvmlDeviceGetFanSpeed
    nvmlDeviceGetFanSpeed_v2 nvmlDeviceGetGpcClkMinMaxVfOffset nvmlDeviceGetGpcClkVfOffset
    nvmlDeviceGetGpuFabricInfo nvmlDeviceGetGpuFabricInfoV nvmlDeviceGetGpuInstanceById
    nvmlDeviceGetGpuInstanceId nvmlDeviceGetGpuInstanceProfileInfo
    nvmlDeviceGetGpuInstanceProfileInfoByIdV nvmlDeviceGetGpuInstanceProfileInfoV
    nvmlDeviceGetGpuInstanceRemainingCapacity nvmlDeviceGetGpuMaxPcieLinkGeneration
    nvmlDeviceGetGpuOperationMode nvmlDeviceGetGridLicensableFeatures nvmlDeviceGetGspFirmwareMode
    nvmlDeviceGetHandleByIndex nvmlDeviceGetHandleByPciBusId nvmlDeviceGetHandleBySerial
    nvmlDeviceGetHandleByUUID nvmlDeviceGetHandleByUUIDV nvmlDeviceGetHostVgpuMode
    nvmlDeviceGetHostname_v1 nvmlDeviceGetIndex nvmlDeviceGetInforomConfigurationChecksum
    nvmlDeviceGetIrqNum nvmlDeviceGetJpgUtilization nvmlDeviceGetLastBBXFlushTime
    nvmlDeviceGetMarginTemperature nvmlDeviceGetMaxClockInfo nvmlDeviceGetMaxCustomerBoostClock
    nvmlDeviceGetMaxMigDeviceCount nvmlDeviceGetMaxPcieLinkGeneration
    nvmlDeviceGetMaxPcieLinkWidth nvmlDeviceGetMemClkMinMaxVfOffset nvmlDeviceGetMemClkVfOffset
    nvmlDeviceGetMemoryBusWidth nvmlDeviceGetMemoryErrorCounter nvmlDeviceGetMemoryInfo
    nvmlDeviceGetMemoryInfo_v2 nvmlDeviceGetMigDeviceHandleByIndex nvmlDeviceGetMigMode
    nvmlDeviceGetMinMaxClockOfPState nvmlDeviceGetMinMaxFanSpeed nvmlDeviceGetMinorNumber
    nvmlDeviceGetModuleId nvmlDeviceGetMultiGpuBoard nvmlDeviceGetNumFans nvmlDeviceGetNumGpuCores
    nvmlDeviceGetNumaNodeId nvmlDeviceGetNvLinkCapability nvmlDeviceGetNvLinkErrorCounter
    nvmlDeviceGetNvLinkInfo nvmlDeviceGetNvLinkRemoteDeviceType nvmlDeviceGetNvLinkRemotePciInfo
    nvmlDeviceGetNvLinkState nvmlDeviceGetNvLinkUtilizationControl
    nvmlDeviceGetNvLinkUtilizationCounter nvmlDeviceGetNvLinkVersion nvmlDeviceGetNvlinkBwMode
    nvmlDeviceGetNvlinkSupportedBwModes nvmlDeviceGetOfaUtilization nvmlDeviceGetP2PStatus
    nvmlDeviceGetPciInfo nvmlDeviceGetPciInfoExt nvmlDeviceGetPcieLinkMaxSpeed
    nvmlDeviceGetPcieReplayCounter nvmlDeviceGetPcieSpeed nvmlDeviceGetPcieThroughput
    nvmlDeviceGetPdi nvmlDeviceGetPerformanceModes nvmlDeviceGetPerformanceState
    nvmlDeviceGetPersistenceMode nvmlDeviceGetPlatformInfo
    nvmlDeviceGetPowerManagementDefaultLimit nvmlDeviceGetPowerManagementLimit
    nvmlDeviceGetPowerManagementLimitConstraints nvmlDeviceGetPowerManagementMode
    nvmlDeviceGetPowerMizerMode_v1 nvmlDeviceGetPowerSource nvmlDeviceGetPowerState
    nvmlDeviceGetPowerUsage nvmlDeviceGetRemappedRows nvmlDeviceGetRepairStatus
    nvmlDeviceGetRetiredPagesPendingStatus nvmlDeviceGetRowRemapperHistogram
    nvmlDeviceGetSramEccErrorStatus nvmlDeviceGetSramUniqueUncorrectedEccErrorCounts
    nvmlDeviceGetSupportedClocksEventReasons nvmlDeviceGetSupportedClocksThrottleReasons
    nvmlDeviceGetSupportedEventTypes nvmlDeviceGetTargetFanSpeed nvmlDeviceGetTemperature
    nvmlDeviceGetTemperatureThreshold nvmlDeviceGetThermalSettings
    nvmlDeviceGetTopologyCommonAncestor nvmlDeviceGetTotalEccErrors
    nvmlDeviceGetTotalEnergyConsumption nvmlDeviceGetUnrepairableMemoryFlag_v1
    nvmlDeviceGetUtilizationRates nvmlDeviceGetVgpuCapabilities nvmlDeviceGetVgpuHeterogeneousMode
    nvmlDeviceGetVgpuSchedulerCapabilities nvmlDeviceGetVgpuSchedulerLog
    nvmlDeviceGetVgpuSchedulerState nvmlDeviceGetViolationStatus nvmlDeviceGetVirtualizationMode
    nvmlDeviceIsMigDeviceHandle nvmlDeviceOnSameBoard nvmlDeviceSetDramEncryptionMode
    nvmlDeviceSetVgpuHeterogeneousMode nvmlDeviceWorkloadPowerProfileGetCurrentProfiles
    nvmlDeviceWorkloadPowerProfileGetProfilesInfo nvmlEventSetCreate nvmlEventSetWait
    nvmlGetBlacklistDeviceCount nvmlGetBlacklistDeviceInfoByIndex nvmlGetExcludedDeviceCount
    nvmlGetExcludedDeviceInfoByIndex nvmlGetVgpuDriverCapabilities nvmlGetVgpuVersion
    nvmlGpmQueryDeviceSupport nvmlGpmQueryIfStreamingEnabled nvmlGpmSampleAlloc
    nvmlGpuInstanceCreateComputeInstance nvmlGpuInstanceCreateComputeInstanceWithPlacement
    nvmlGpuInstanceGetActiveVgpus nvmlGpuInstanceGetComputeInstanceById
    nvmlGpuInstanceGetComputeInstanceProfileInfo nvmlGpuInstanceGetComputeInstanceProfileInfoV
    nvmlGpuInstanceGetComputeInstanceRemainingCapacity nvmlGpuInstanceGetCreatableVgpus
    nvmlGpuInstanceGetInfo nvmlGpuInstanceGetVgpuHeterogeneousMode
    nvmlGpuInstanceSetVgpuHeterogeneousMode nvmlSystemEventSetCreate
    nvmlSystemGetConfComputeCapabilities nvmlSystemGetConfComputeGpusReadyState
    nvmlSystemGetConfComputeKeyRotationThresholdInfo nvmlSystemGetConfComputeSettings
    nvmlSystemGetConfComputeState nvmlSystemGetCudaDriverVersion nvmlSystemGetCudaDriverVersion_v2
    nvmlSystemGetNvlinkBwMode nvmlUnitGetCount nvmlUnitGetFanSpeedInfo nvmlUnitGetHandleByIndex
    nvmlUnitGetLedState nvmlUnitGetPsuInfo nvmlUnitGetTemperature nvmlUnitGetUnitInfo
    nvmlVgpuInstanceGetAccountingMode nvmlVgpuInstanceGetAccountingStats
    nvmlVgpuInstanceGetEccMode nvmlVgpuInstanceGetEncoderCapacity nvmlVgpuInstanceGetEncoderStats
    nvmlVgpuInstanceGetFBCStats nvmlVgpuInstanceGetFbUsage nvmlVgpuInstanceGetFrameRateLimit
    nvmlVgpuInstanceGetGpuInstanceId nvmlVgpuInstanceGetLicenseInfo
    nvmlVgpuInstanceGetLicenseStatus nvmlVgpuInstanceGetPlacementId
    nvmlVgpuInstanceGetRuntimeStateSize nvmlVgpuInstanceGetType nvmlVgpuTypeGetBAR1Info
    nvmlVgpuTypeGetCapabilities nvmlVgpuTypeGetDeviceID nvmlVgpuTypeGetFbReservation
    nvmlVgpuTypeGetFrameRateLimit nvmlVgpuTypeGetFramebufferSize
    nvmlVgpuTypeGetGpuInstanceProfileId nvmlVgpuTypeGetGspHeapSize nvmlVgpuTypeGetMaxInstances
    nvmlVgpuTypeGetMaxInstancesPerVm nvmlVgpuTypeGetNumDisplayHeads nvmlVgpuTypeGetResolution`,
  records: nvmlRecords,
};
