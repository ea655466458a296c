import * as nvml from '@cuda-ts/bindings/nvml';
import { hasCode } from '../../common/errors.js';
import { call } from '../../common/steps.js';
import type { Readers } from '../nvml-device.js';
import { constantsOf, mapValues, nameOf, numberOf, unlessEmpty } from '../values.js';

/** What a device is, and how it is set up. */
export interface BoardReadings {
  /** Its make and its numbers. */
  readonly identity: {
    /** Such as `'nvidia'`, `'tesla'` or `'geforce'`. */
    readonly brand?: string;
    /** Such as `'ampere'` or `'hopper'`. */
    readonly architecture?: string;
    /** What to compile for, such as `'sm_90'`. */
    readonly arch?: `sm_${number}`;
    /** The serial number of the board. */
    readonly serial?: string;
    /** The maker's part number for the board. */
    readonly partNumber?: string;
    /** The version of the board's firmware. */
    readonly vbiosVersion?: string;
    /** Its socket on a baseboard. */
    readonly moduleId?: number;
    /** The N of `/dev/nvidiaN`. */
    readonly minorNumber?: number;
    /** Its own node, where the system treats its memory as one. */
    readonly numaNode?: number;
    /** How its kernels reach the host's ordinary memory. */
    readonly addressingMode?: 'none' | 'hmm' | 'ats';
    /** Whether a chip-to-chip link joins it to the CPU. */
    readonly c2cEnabled?: boolean;
  };
  /** Whether a monitor is plugged in, and whether memory is set aside for a screen. */
  readonly display: {
    /** Whether a monitor is plugged in. */
    readonly connected?: boolean;
    /** Whether memory is set aside for a screen, even with no monitor. */
    readonly active?: boolean;
  };
  /** The board's own small store of settings and logs. */
  readonly inforom: {
    /** The version of its contents as a whole. */
    readonly imageVersion?: string;
    /** The version of each of its parts. */
    readonly objectVersions?: Partial<Record<'oem' | 'ecc' | 'power' | 'den', string>>;
    /** The same on boards that are set up alike. */
    readonly configurationChecksum?: number;
    /** The last write of its black box. The timestamp is as NVML gives it. */
    readonly lastFlush?: {
      /** When it began. */
      readonly timestamp: number;
      /** How long it took. */
      readonly microseconds: number;
    };
  };
  /** Whether that store's checksums are right. This reads the flash, which is slow. */
  readonly inforomValid: boolean;
  /** Whether the driver stays loaded while nothing uses the device. */
  readonly persistenceMode: boolean;
  /** How many processes may have a context at once. */
  readonly computeMode: 'default' | 'prohibited' | 'exclusiveProcess';
  /** Whether the GPU is divided into MIG devices, and whether it will be after a reset. */
  readonly migMode: {
    /** Whether MIG is on now. */
    readonly current: boolean;
    /** Whether it will be on after a reset. */
    readonly pending: boolean;
  };
  /** A MIG device's share of its GPU. It shares the engines with the rest of its GPU instance. */
  readonly migInstance: {
    /** Unique within its GPU. */
    readonly gpuInstanceId?: number;
    /** Unique within its GPU instance. */
    readonly computeInstanceId?: number;
    /** How many of the GPU's slices its GPU instance has. */
    readonly gpuInstanceSlices?: number;
    /** How many of those its compute instance has. */
    readonly computeInstanceSlices?: number;
    /** How many its kernels can run on. */
    readonly multiprocessors?: number;
    /** How many it can use of each kind. */
    readonly engines?: Record<'copy' | 'decoder' | 'encoder' | 'jpeg' | 'opticalFlow', number>;
  };
}

const { nvmlComputeMode_t: compute, nvmlDeviceAddressingModeType_t: addressing } = nvml;
const { nvmlInforomObject_t: object } = nvml;

const brands = constantsOf(nvml.nvmlBrandType_t, /^NVML_BRAND_(?!UNKNOWN|COUNT)/);
const architectures = constantsOf(nvml, /^NVML_DEVICE_ARCH_(?!UNKNOWN)/);

const addressingModes = {
  none: addressing.NVML_DEVICE_ADDRESSING_MODE_NONE,
  hmm: addressing.NVML_DEVICE_ADDRESSING_MODE_HMM,
  ats: addressing.NVML_DEVICE_ADDRESSING_MODE_ATS,
};

const computeModes = {
  default: compute.NVML_COMPUTEMODE_DEFAULT,
  prohibited: compute.NVML_COMPUTEMODE_PROHIBITED,
  exclusiveProcess: compute.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS,
};

const inforomObjects = {
  oem: object.NVML_INFOROM_OEM,
  ecc: object.NVML_INFOROM_ECC,
  power: object.NVML_INFOROM_POWER,
  den: object.NVML_INFOROM_DEN,
};

export const boardReaders: Readers<BoardReadings> = {
  *identity(gpu) {
    const capability = yield* gpu.query(nvml.nvmlDeviceGetCudaComputeCapability);
    const addressed = yield* gpu.query(nvml.nvmlDeviceGetAddressingMode);
    const c2c = yield* gpu.query(nvml.nvmlDeviceGetC2cModeInfoV);
    return unlessEmpty({
      brand: nameOf(brands, yield* gpu.query(nvml.nvmlDeviceGetBrand)),
      architecture: nameOf(architectures, yield* gpu.query(nvml.nvmlDeviceGetArchitecture)),
      arch: capability && (`sm_${capability.major * 10 + capability.minor}` as const),
      serial: yield* gpu.text(nvml.nvmlDeviceGetSerial),
      partNumber: yield* gpu.text(nvml.nvmlDeviceGetBoardPartNumber),
      vbiosVersion: yield* gpu.text(nvml.nvmlDeviceGetVbiosVersion),
      moduleId: yield* gpu.number(nvml.nvmlDeviceGetModuleId),
      minorNumber: yield* gpu.number(nvml.nvmlDeviceGetMinorNumber),
      numaNode: yield* gpu.number(nvml.nvmlDeviceGetNumaNodeId),
      addressingMode: nameOf(addressingModes, addressed?.value),
      c2cEnabled: c2c && c2c.isC2cEnabled !== 0,
    });
  },

  *display(gpu) {
    return unlessEmpty({
      connected: yield* gpu.flag(nvml.nvmlDeviceGetDisplayMode),
      active: yield* gpu.flag(nvml.nvmlDeviceGetDisplayActive),
    });
  },

  *inforom(gpu) {
    const unflushed = gpu.ignoring('NVML_ERROR_NOT_READY');
    const flush = yield* unflushed.query(nvml.nvmlDeviceGetLastBBXFlushTime);
    return unlessEmpty({
      imageVersion: yield* gpu.text(nvml.nvmlDeviceGetInforomImageVersion),
      objectVersions: yield* mapValues(inforomObjects, (each) =>
        gpu.optional.text(nvml.nvmlDeviceGetInforomVersion, each),
      ),
      // Any value can be a checksum, all ones too.
      configurationChecksum: yield* gpu.query(nvml.nvmlDeviceGetInforomConfigurationChecksum),
      lastFlush: flush && {
        timestamp: Number(flush.timestamp),
        microseconds: Number(flush.durationUs),
      },
    });
  },

  *inforomValid(gpu) {
    try {
      yield* call(nvml.nvmlDeviceValidateInforom, gpu.handle);
      return true;
    } catch (error) {
      if (hasCode(error, 'NVML_ERROR_CORRUPTED_INFOROM')) return false;
      if (hasCode(error, ...gpu.lacking)) return undefined;
      throw error;
    }
  },

  persistenceMode: (gpu) => gpu.flag(nvml.nvmlDeviceGetPersistenceMode),

  *computeMode(gpu) {
    return nameOf(computeModes, yield* gpu.query(nvml.nvmlDeviceGetComputeMode));
  },

  *migMode(gpu) {
    const mode = yield* gpu.query(nvml.nvmlDeviceGetMigMode);
    return mode && { current: mode.currentMode !== 0, pending: mode.pendingMode !== 0 };
  },

  *migInstance(gpu) {
    if (!gpu.isMig) return undefined;
    const share = yield* gpu.query(nvml.nvmlDeviceGetAttributes);
    return unlessEmpty({
      gpuInstanceId: yield* gpu.number(nvml.nvmlDeviceGetGpuInstanceId),
      computeInstanceId: yield* gpu.number(nvml.nvmlDeviceGetComputeInstanceId),
      gpuInstanceSlices: numberOf(share?.gpuInstanceSliceCount),
      computeInstanceSlices: numberOf(share?.computeInstanceSliceCount),
      multiprocessors: numberOf(share?.multiprocessorCount),
      engines: share && {
        copy: share.sharedCopyEngineCount,
        decoder: share.sharedDecoderCount,
        encoder: share.sharedEncoderCount,
        jpeg: share.sharedJpegCount,
        opticalFlow: share.sharedOfaCount,
      },
    });
  },
};
