import * as nvml from '@cuda-ts/bindings/nvml';
import type { Steps } from '../../common/steps.js';
import type { NvmlDevice, Readers } from '../nvml-device.js';
import { collect, mapValues, namesOf, numberOf, unlessEmpty } from '../values.js';

/** A part of the GPU that has a clock of its own. */
export type ClockDomain = 'graphics' | 'multiprocessor' | 'memory' | 'video';

/** Why the clocks are lower than they could be. */
export type ThrottleReason =
  | 'idle'
  | 'applicationClocks'
  | 'powerCap'
  | 'hardwareSlowdown'
  | 'syncBoost'
  | 'softwareThermal'
  | 'hardwareThermal'
  | 'powerBrake'
  | 'displayClocks';

/** A clock's limits in one performance state, and the offset that it has been given, in MHz. */
export type ClockRange = Partial<
  Record<'min' | 'max' | 'offset' | 'minOffset' | 'maxOffset', number>
>;

/** Power and speed. */
export interface PerformanceReadings {
  /** What the board draws and may draw. */
  readonly power: {
    /** On most GPUs since Ampere, the mean over a second. */
    readonly watts?: number;
    /** The limit in force: the lowest of all that have been set. */
    readonly limitWatts?: number;
    /** The limit that it starts with. */
    readonly defaultLimitWatts?: number;
    /** The lowest limit that can be set. */
    readonly minLimitWatts?: number;
    /** The highest limit that can be set. */
    readonly maxLimitWatts?: number;
    /** Since the driver was loaded. */
    readonly energyJoules?: number;
  };
  /** Each clock now, at its fastest, and at the fastest that the board's maker allows, in MHz. */
  readonly clocks: Partial<
    Record<ClockDomain, Partial<Record<'current' | 'max' | 'maxCustomerBoost', number>>>
  >;
  /** What holds the clocks back now. */
  readonly throttleReasons: readonly ThrottleReason[];
  /** The reasons that this device can give. */
  readonly supportedThrottleReasons: readonly ThrottleReason[];
  /** Whether the clocks rise by themselves, now and when no process has asked otherwise. */
  readonly autoBoost: {
    /** Whether they do now. */
    readonly current: boolean;
    /** Whether they do when no process has asked otherwise. */
    readonly default: boolean;
  };
  /** Its P-state, from 0, the fastest, to 15. */
  readonly performanceState: number;
  /** The P-states that it has. */
  readonly performanceStates: readonly {
    /** From 0, the fastest, to 15. */
    readonly state: number;
    /** Each clock's range in that state. */
    readonly clocks?: Partial<Record<ClockDomain, ClockRange>>;
  }[];
  /** The loads by which it picks a P-state, and those at which it changes it, in percent. */
  readonly performanceLoads: Partial<
    Record<'gpu' | 'memory' | 'video' | 'bus', Record<'load' | 'raiseAt' | 'lowerAt', number>>
  >;
}

const { nvmlClockType_t: clock, nvmlGpuUtilizationDomainId_t: load } = nvml;

const domains: Record<ClockDomain, nvml.nvmlClockType_t> = {
  graphics: clock.NVML_CLOCK_GRAPHICS,
  multiprocessor: clock.NVML_CLOCK_SM,
  memory: clock.NVML_CLOCK_MEM,
  video: clock.NVML_CLOCK_VIDEO,
};

const loads = {
  gpu: load.NVML_GPU_UTILIZATION_DOMAIN_GPU,
  memory: load.NVML_GPU_UTILIZATION_DOMAIN_FB,
  video: load.NVML_GPU_UTILIZATION_DOMAIN_VID,
  bus: load.NVML_GPU_UTILIZATION_DOMAIN_BUS,
};

const reasons: Record<ThrottleReason, bigint> = {
  idle: nvml.nvmlClocksEventReasonGpuIdle,
  applicationClocks: nvml.nvmlClocksEventReasonApplicationsClocksSetting,
  powerCap: nvml.nvmlClocksEventReasonSwPowerCap,
  hardwareSlowdown: nvml.nvmlClocksThrottleReasonHwSlowdown,
  syncBoost: nvml.nvmlClocksEventReasonSyncBoost,
  softwareThermal: nvml.nvmlClocksEventReasonSwThermalSlowdown,
  hardwareThermal: nvml.nvmlClocksThrottleReasonHwThermalSlowdown,
  powerBrake: nvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
  displayClocks: nvml.nvmlClocksEventReasonDisplayClockSetting,
};

function* readClockRange(
  gpu: NvmlDevice,
  type: nvml.nvmlClockType_t,
  pstate: nvml.nvmlPstates_t,
): Steps<ClockRange | undefined> {
  const range = yield* gpu.optional.query(nvml.nvmlDeviceGetMinMaxClockOfPState, type, pstate);
  const offsets = yield* gpu.optional.query(nvml.nvmlDeviceGetClockOffsets, { type, pstate });
  return unlessEmpty({
    min: numberOf(range?.minClockMHz),
    max: numberOf(range?.maxClockMHz),
    offset: offsets?.clockOffsetMHz,
    minOffset: offsets?.minClockOffsetMHz,
    maxOffset: offsets?.maxClockOffsetMHz,
  });
}

function fromThousandths(value: number | bigint | undefined): number | undefined {
  const known = numberOf(value);
  return known && known / 1000;
}

export const performanceReaders: Readers<PerformanceReadings> = {
  *power(gpu) {
    const range = yield* gpu.query(nvml.nvmlDeviceGetPowerManagementLimitConstraints);
    const usual = yield* gpu.query(nvml.nvmlDeviceGetPowerManagementDefaultLimit);
    return unlessEmpty({
      watts: fromThousandths(yield* gpu.query(nvml.nvmlDeviceGetPowerUsage)),
      limitWatts: fromThousandths(yield* gpu.query(nvml.nvmlDeviceGetEnforcedPowerLimit)),
      defaultLimitWatts: fromThousandths(usual),
      minLimitWatts: fromThousandths(range?.minLimit),
      maxLimitWatts: fromThousandths(range?.maxLimit),
      energyJoules: fromThousandths(yield* gpu.query(nvml.nvmlDeviceGetTotalEnergyConsumption)),
    });
  },

  clocks: (gpu) =>
    mapValues(domains, function* (type) {
      return unlessEmpty({
        current: yield* gpu.number(nvml.nvmlDeviceGetClockInfo, type),
        max: yield* gpu.number(nvml.nvmlDeviceGetMaxClockInfo, type),
        maxCustomerBoost: yield* gpu.optional.number(nvml.nvmlDeviceGetMaxCustomerBoostClock, type),
      });
    }),

  // Before driver 535 these two functions have only their older names.
  *throttleReasons(gpu) {
    const found = yield* gpu.names(reasons, nvml.nvmlDeviceGetCurrentClocksEventReasons);
    return found ?? (yield* gpu.names(reasons, nvml.nvmlDeviceGetCurrentClocksThrottleReasons));
  },

  *supportedThrottleReasons(gpu) {
    const found = yield* gpu.names(reasons, nvml.nvmlDeviceGetSupportedClocksEventReasons);
    return found ?? (yield* gpu.names(reasons, nvml.nvmlDeviceGetSupportedClocksThrottleReasons));
  },

  *autoBoost(gpu) {
    const boost = yield* gpu.query(nvml.nvmlDeviceGetAutoBoostedClocksEnabled);
    return boost && { current: boost.isEnabled !== 0, default: boost.defaultIsEnabled !== 0 };
  },

  *performanceState(gpu) {
    const state = yield* gpu.query(nvml.nvmlDeviceGetPerformanceState);
    return state === nvml.nvmlPstates_t.NVML_PSTATE_UNKNOWN ? undefined : state;
  },

  *performanceStates(gpu) {
    const states = yield* gpu.query(nvml.nvmlDeviceGetSupportedPerformanceStates);
    if (!states) return undefined;
    return yield* collect(states, function* (state) {
      const clocks = yield* mapValues(domains, (type) => readClockRange(gpu, type, state));
      return { state, clocks };
    });
  },

  *performanceLoads(gpu) {
    const info = yield* gpu.query(nvml.nvmlDeviceGetDynamicPstatesInfo);
    const present: PerformanceReadings['performanceLoads'] = {};
    for (const name of namesOf(loads)) {
      const each = info?.utilization[loads[name]];
      present[name] = each?.bIsPresent
        ? { load: each.percentage, raiseAt: each.incThreshold, lowerAt: each.decThreshold }
        : undefined;
    }
    return unlessEmpty(present);
  },
};
