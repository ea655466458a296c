import * as nvml from '@cuda-ts/bindings/nvml';
import { readField } from '../fields.js';
import type { Readers } from '../nvml-device.js';
import {
  collect,
  constantsOf,
  mapValues,
  nameOf,
  namesInMask,
  numberOf,
  unlessEmpty,
  upTo,
} from '../values.js';

/** Heat, and what carries it off. Temperatures are in degrees Celsius. */
export interface ThermalReadings {
  /** That of the chip and of its memory, and the degrees that are left before it slows down. */
  readonly temperature: Partial<Record<'gpu' | 'memory' | 'margin', number>>;
  /**
   * The temperatures at which the device acts. From Ada on a driver may give them only as fields
   * such as `'temperatureSlowdownTlimit'`, which are margins.
   */
  readonly temperatureThresholds: Partial<
    Record<
      | 'shutdown'
      | 'slowdown'
      | 'gpuMax'
      | 'memoryMax'
      | 'acousticMin'
      | 'acousticCurrent'
      | 'acousticMax'
      | 'gpsCurrent',
      number
    >
  >;
  /** Each sensor on the board. */
  readonly thermalSensors: readonly {
    /** What it measures, such as `'gpu'` or `'powerSupply'`. */
    readonly target?: string;
    /** The chip that reads it, such as `'gpuInternal'`. */
    readonly controller?: string;
    /** What it reads now, in degrees Celsius. */
    readonly current: number;
    /** The low end of its default range, in degrees Celsius. */
    readonly defaultMin: number;
    /** The high end of its default range, in degrees Celsius. */
    readonly defaultMax: number;
  }[];
  /** Each fan. Speeds are in percent of the most that its maker allows, and can pass 100. */
  readonly fans: readonly {
    /** What it is being driven at, in percent. A blocked fan can be slower. */
    readonly speed?: number;
    /** What the driver is steering it towards, in percent. */
    readonly targetSpeed?: number;
    /** The least that can be set, in percent. All fans of a device have the same. */
    readonly minSpeed?: number;
    /** The most that can be set, in percent. All fans of a device have the same. */
    readonly maxSpeed?: number;
    /** Its speed in revolutions per minute. */
    readonly rpm?: number;
    /** `'manual'` while its speed is fixed, as by `setFanSpeed`. */
    readonly control?: 'automatic' | 'manual';
  }[];
  /** How each cooler is driven, and what it cools. */
  readonly coolers: readonly {
    /** `'toggle'` is only on or off, and `'variable'` has speeds between. */
    readonly signal?: 'none' | 'toggle' | 'variable';
    /** The parts of the board that it cools. */
    readonly targets: readonly ('gpu' | 'memory' | 'powerSupply')[];
  }[];
}

const { nvmlTemperatureThresholds_t: threshold, nvmlCoolerControl_t: signal } = nvml;
const { nvmlCoolerTarget_t: cooled } = nvml;

const thresholds = {
  shutdown: threshold.NVML_TEMPERATURE_THRESHOLD_SHUTDOWN,
  slowdown: threshold.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN,
  gpuMax: threshold.NVML_TEMPERATURE_THRESHOLD_GPU_MAX,
  memoryMax: threshold.NVML_TEMPERATURE_THRESHOLD_MEM_MAX,
  acousticMin: threshold.NVML_TEMPERATURE_THRESHOLD_ACOUSTIC_MIN,
  acousticCurrent: threshold.NVML_TEMPERATURE_THRESHOLD_ACOUSTIC_CURR,
  acousticMax: threshold.NVML_TEMPERATURE_THRESHOLD_ACOUSTIC_MAX,
  gpsCurrent: threshold.NVML_TEMPERATURE_THRESHOLD_GPS_CURR,
};

const targets = constantsOf(nvml.nvmlThermalTarget_t, /^NVML_THERMAL_TARGET_(?!UNKNOWN)/);
const controllers = constantsOf(
  nvml.nvmlThermalController_t,
  /^NVML_THERMAL_CONTROLLER_(?!UNKNOWN)/,
);

const fanControls = {
  automatic: nvml.NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW,
  manual: nvml.NVML_FAN_POLICY_MANUAL,
};

const coolerSignals = {
  none: signal.NVML_THERMAL_COOLER_SIGNAL_NONE,
  toggle: signal.NVML_THERMAL_COOLER_SIGNAL_TOGGLE,
  variable: signal.NVML_THERMAL_COOLER_SIGNAL_VARIABLE,
};

const coolerTargets = {
  gpu: cooled.NVML_THERMAL_COOLER_TARGET_GPU,
  memory: cooled.NVML_THERMAL_COOLER_TARGET_MEMORY,
  powerSupply: cooled.NVML_THERMAL_COOLER_TARGET_POWER_SUPPLY,
};

export const thermalReaders: Readers<ThermalReadings> = {
  *temperature(gpu) {
    const sensorType = nvml.nvmlTemperatureSensors_t.NVML_TEMPERATURE_GPU;
    return unlessEmpty({
      gpu:
        (yield* gpu.query(nvml.nvmlDeviceGetTemperatureV, { sensorType }))?.temperature ??
        (yield* gpu.number(nvml.nvmlDeviceGetTemperature, sensorType)),
      // Memory that has no sensor can be said to be at 0.
      memory: (yield* readField(gpu, 'memoryTemp')) || undefined,
      margin: (yield* gpu.query(nvml.nvmlDeviceGetMarginTemperature))?.marginTemperature,
    });
  },

  temperatureThresholds: (gpu) =>
    mapValues(thresholds, (each) =>
      gpu.optional.number(nvml.nvmlDeviceGetTemperatureThreshold, each),
    ),

  *thermalSensors(gpu) {
    const all = nvml.nvmlThermalTarget_t.NVML_THERMAL_TARGET_ALL;
    const settings = yield* gpu.optional.query(nvml.nvmlDeviceGetThermalSettings, all);
    return settings?.sensor.map((sensor) => ({
      target: nameOf(targets, sensor.target),
      controller: nameOf(controllers, sensor.controller),
      current: sensor.currentTemp,
      defaultMin: sensor.defaultMinTemp,
      defaultMax: sensor.defaultMaxTemp,
    }));
  },

  *fans(gpu) {
    const count = yield* gpu.number(nvml.nvmlDeviceGetNumFans);
    if (count === undefined) return undefined;
    const range = count > 0 ? yield* gpu.query(nvml.nvmlDeviceGetMinMaxFanSpeed) : undefined;
    return yield* collect(upTo(count), function* (fan) {
      return {
        speed: yield* gpu.number(nvml.nvmlDeviceGetFanSpeed_v2, fan),
        targetSpeed: yield* gpu.number(nvml.nvmlDeviceGetTargetFanSpeed, fan),
        minSpeed: numberOf(range?.minSpeed),
        maxSpeed: numberOf(range?.maxSpeed),
        rpm: numberOf((yield* gpu.query(nvml.nvmlDeviceGetFanSpeedRPM, { fan }))?.speed),
        control: nameOf(fanControls, yield* gpu.query(nvml.nvmlDeviceGetFanControlPolicy_v2, fan)),
      };
    });
  },

  *coolers(gpu) {
    // NVML has no count of coolers, but knows only those that are fans.
    const count = (yield* gpu.number(nvml.nvmlDeviceGetNumFans)) ?? 0;
    const coolers = yield* collect(upTo(count), (index) =>
      gpu.optional.query(nvml.nvmlDeviceGetCoolerInfo, { index }),
    );
    return unlessEmpty(coolers)?.map(({ signalType, target }) => ({
      signal: nameOf(coolerSignals, signalType),
      targets: namesInMask(coolerTargets, target),
    }));
  },
};
