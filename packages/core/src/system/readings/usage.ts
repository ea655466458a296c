import * as nvml from '@cuda-ts/bindings/nvml';
import type { Readers } from '../nvml-device.js';
import { type ProcessUsage, readProcesses } from '../processes.js';
import { mapValues, numberOf, unlessEmpty } from '../values.js';

/** Amounts of memory, in bytes. */
export interface MemoryUsage {
  /** All that there is. */
  readonly total?: number;
  /** What all processes together have taken. */
  readonly used?: number;
  /** What is left to take. */
  readonly free?: number;
}

/** How much of a device is in use, and the health of its memory. */
export interface UsageReadings {
  /** Its memory. What is `reserved` for the driver and the firmware is neither used nor free. */
  readonly memory: MemoryUsage & {
    /** The bytes that the driver and the firmware keep. */
    readonly reserved?: number;
  };
  /** The window through which the CPU and other devices reach its memory. */
  readonly bar1: MemoryUsage;
  /** For how many percent of the latest sample, which is up to a second, each part was busy. */
  readonly utilization: Partial<Record<'gpu' | 'memory' | 'encoder' | 'decoder', number>>;
  /** Those that have a context on it. */
  readonly processes: readonly ProcessUsage[];
  /** Error correction: whether it is on, whether it will be after a reboot, and its counts. */
  readonly ecc: {
    /** Whether it is on now. */
    readonly current: boolean;
    /** Whether it will be on after a reboot. */
    readonly pending: boolean;
    /** Errors that were put right, since the driver was loaded and in all. */
    readonly corrected?: Partial<Record<'sinceLoad' | 'lifetime', number>>;
    /** Errors that could not be put right, in the same two periods. */
    readonly uncorrected?: Partial<Record<'sinceLoad' | 'lifetime', number>>;
  };
  /** Whether a memory channel, or a pair of multiprocessors, waits to be replaced by a spare. */
  readonly repair: {
    /** Whether a memory channel waits. */
    readonly channelPending: boolean;
    /** Whether a pair of multiprocessors waits. */
    readonly tpcPending: boolean;
  };
}

const eccPeriods = {
  sinceLoad: nvml.nvmlEccCounterType_t.NVML_VOLATILE_ECC,
  lifetime: nvml.nvmlEccCounterType_t.NVML_AGGREGATE_ECC,
};

const eccErrors = {
  corrected: nvml.nvmlMemoryErrorType_t.NVML_MEMORY_ERROR_TYPE_CORRECTED,
  uncorrected: nvml.nvmlMemoryErrorType_t.NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
};

export const usageReaders: Readers<UsageReadings> = {
  *memory(gpu) {
    const memory = yield* gpu.query(nvml.nvmlDeviceGetMemoryInfo_v2);
    return unlessEmpty({
      total: numberOf(memory?.total),
      used: numberOf(memory?.used),
      free: numberOf(memory?.free),
      reserved: numberOf(memory?.reserved),
    });
  },

  *bar1(gpu) {
    const { bar1Total, bar1Used, bar1Free } =
      (yield* gpu.query(nvml.nvmlDeviceGetBAR1MemoryInfo)) ?? {};
    const [total, used, free] = [bar1Total, bar1Used, bar1Free].map(numberOf);
    return unlessEmpty({ total, used, free });
  },

  *utilization(gpu) {
    const rates = yield* gpu.query(nvml.nvmlDeviceGetUtilizationRates);
    return unlessEmpty({
      gpu: numberOf(rates?.gpu),
      memory: numberOf(rates?.memory),
      encoder: numberOf((yield* gpu.query(nvml.nvmlDeviceGetEncoderUtilization))?.utilization),
      decoder: numberOf((yield* gpu.query(nvml.nvmlDeviceGetDecoderUtilization))?.utilization),
    });
  },

  processes: readProcesses,

  *ecc(gpu) {
    const mode = yield* gpu.query(nvml.nvmlDeviceGetEccMode);
    if (!mode) return undefined;
    const counts = yield* mapValues(eccErrors, (kind) =>
      mapValues(eccPeriods, (period) => gpu.number(nvml.nvmlDeviceGetTotalEccErrors, kind, period)),
    );
    return { current: mode.current !== 0, pending: mode.pending !== 0, ...counts };
  },

  *repair(gpu) {
    const status = yield* gpu.query(nvml.nvmlDeviceGetRepairStatus);
    return (
      status && {
        channelPending: status.bChannelRepairPending !== 0,
        tpcPending: status.bTpcRepairPending !== 0,
      }
    );
  },
};
