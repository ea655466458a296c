import type { LibraryDescription } from './description.js';
import { array, flags, input, keyedBy, list, named } from './roles.js';

export const metadataSize = 65536;

export const nvmlRecords: NonNullable<LibraryDescription['records']> = {
  nvmlMemory_v2_t: { fields: { reserved: { role: 'value' } } },
  nvmlNvLinkUtilizationControl_t: { fields: { pktfilter: flags } },
  nvmlGpmSupport_t: { version: 'NVML_GPM_SUPPORT_VERSION' },
  nvmlGpmMetricsGet_t: {
    version: 'NVML_GPM_METRICS_GET_VERSION',
    fields: { metrics: array('numMetrics') },
  },
  'nvmlGpmMetric_t::metricInfo': { fields: { shortName: input, longName: input, unit: input } },
  'nvmlVgpuMetadata_t nvmlVgpuPgpuMetadata_t': {
    version: false,
    fields: {
      reserved: { role: 'value' },
      opaqueData: { role: 'openEnded', count: 'opaqueDataSize', size: metadataSize },
    },
  },

  // Unions
  nvmlValue_t: {
    members: named('NVML_VALUE_TYPE_', {
      DOUBLE: 'dVal',
      UNSIGNED_INT: 'uiVal',
      UNSIGNED_LONG: 'ulVal',
      UNSIGNED_LONG_LONG: 'ullVal',
      SIGNED_LONG_LONG: 'sllVal',
      SIGNED_INT: 'siVal',
      UNSIGNED_SHORT: 'usVal',
    }),
  },
  nvmlFieldValue_t: { fields: { value: keyedBy('valueType') } },
  nvmlPRMCounterValue_v1_t: { fields: { outputValue: keyedBy('outputType') } },
  nvmlUUID_t: { fields: { value: keyedBy('type') } },
  nvmlUUIDValue_t: { members: named('NVML_UUID_TYPE_', { ASCII: 'str', BINARY: 'bytes' }) },

  // Arrays of a fixed size that are partly filled
  nvmlBridgeChipHierarchy_t: { fields: { bridgeChipInfo: array('bridgeCount') } },
  nvmlClkMonStatus_t: { fields: { clkMonList: array('clkMonListSize') } },
  nvmlConfComputeGpuAttestationReport_t: {
    fields: {
      attestationReport: array('attestationReportSize'),
      cecAttestationReport: array('cecAttestationReportSize'),
    },
  },
  nvmlConfComputeGpuCertificate_t: {
    fields: {
      certChain: array('certChainSize'),
      attestationCertChain: array('attestationCertChainSize'),
    },
  },
  nvmlGpuThermalSettings_t: { fields: { sensor: array('count') } },
  nvmlGridLicensableFeatures_t: {
    fields: { gridLicensableFeatures: array('licensableFeaturesCount') },
  },
  nvmlNvlinkFirmwareInfo_t: { fields: { firmwareVersion: array('numValidEntries') } },
  nvmlNvlinkSupportedBwModes_t: { fields: { bwModes: array('totalBwModes') } },
  nvmlUnitFanSpeeds_t: { fields: { fans: array('count') } },
  'nvmlVgpuSchedulerLog_t nvmlVgpuSchedulerLogInfo_v1_t nvmlVgpuSchedulerLogInfo_v2_t': {
    fields: { logEntries: array('entriesCount') },
  },

  // Arrays that the caller provides
  nvmlPRMCounterList_v1_t: { fields: { counters: array('numCounters') } },
  nvmlActiveVgpuInstanceInfo_t: { fields: { vgpuInstances: list('vgpuCount') } },
  nvmlEccSramUniqueUncorrectedErrorCounts_t: { fields: { entries: list('entryCount') } },
  nvmlProcessDetailList_t: { fields: { procArray: list('numProcArrayEntries') } },
  nvmlProcessesUtilizationInfo_t: { fields: { procUtilArray: list('processSamplesCount') } },
  nvmlSystemEventSetWaitRequest_t: {
    fields: { data: list('numEvent', { reserve: 64, capacity: 'dataSize' }) },
  },
  'nvmlVgpuCreatablePlacementInfo_t nvmlVgpuPlacementList_v1_t nvmlVgpuPlacementList_v2_t': {
    fields: { placementIds: list('count', { reserve: 256 }) },
  },
  nvmlVgpuInstancesUtilizationInfo_t: {
    fields: { vgpuUtilArray: list('vgpuInstanceCount', { key: 'sampleValType' }) },
  },
  nvmlVgpuProcessesUtilizationInfo_t: { fields: { vgpuProcUtilArray: list('vgpuProcessCount') } },
  nvmlVgpuTypeIdInfo_t: { fields: { vgpuTypeIds: list('vgpuCount') } },
};
