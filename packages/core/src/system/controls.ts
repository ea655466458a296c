// The calls that change a GPU's settings.
import * as nvml from '@cuda-ts/bindings/nvml';
import { checkBoolean, checkInteger } from '../common/checks.js';
import { notSupported, wrongType } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { explainError, statusError } from './library.js';
import type { Identity } from './lookup.js';
import type { NvmlDevice } from './nvml-device.js';
import { numberOf, upTo } from './values.js';

/** Which fan to set. */
export interface FanOptions {
  /** Its place in the reading `fans`. By default, all of them. */
  readonly fan?: number | undefined;
}

/** Whether a new MIG mode is in force, or else what it waits for. */
export type MigActivation = 'active' | 'inUse' | 'resetRequired';

const { nvmlReturn_t: outcome } = nvml;

const activations: Partial<Record<number, MigActivation>> = {
  [outcome.NVML_SUCCESS]: 'active',
  [outcome.NVML_ERROR_IN_USE]: 'inUse',
  [outcome.NVML_ERROR_RESET_REQUIRED]: 'resetRequired',
  // What is unsupported is the reset, as in a virtual machine. The mode comes with the next boot.
  [outcome.NVML_ERROR_NOT_SUPPORTED]: 'resetRequired',
};

export function* setPersistenceMode(gpu: NvmlDevice, enabled: unknown): Steps<void> {
  const { NVML_FEATURE_ENABLED: on, NVML_FEATURE_DISABLED: off } = nvml.nvmlEnableState_t;
  const mode = checkBoolean('enabled', enabled) ? on : off;
  yield* gpu.required('set the persistence mode', nvml.nvmlDeviceSetPersistenceMode, mode);
}

export function* setMigMode(gpu: NvmlDevice, enabled: unknown): Steps<MigActivation> {
  const { NVML_DEVICE_MIG_ENABLE: on, NVML_DEVICE_MIG_DISABLE: off } = nvml;
  const [action, mode] = ['set the MIG mode', checkBoolean('enabled', enabled) ? on : off];
  const status = yield* gpu.required(action, nvml.nvmlDeviceSetMigMode, mode);
  const activation = activations[status];
  if (activation) return activation;
  const error = statusError('nvmlDeviceSetMigMode', status, 'the mode is left pending');
  throw explainError(action, error);
}

export function* setFanSpeed(gpu: NvmlDevice, speed: unknown, options: FanOptions): Steps<void> {
  const { fan } = options;
  if (speed !== 'automatic' && typeof speed !== 'number') {
    throw wrongType('speed', "a percentage or 'automatic'", speed);
  }
  const action = "set a fan's speed";
  const count = yield* gpu.required(action, nvml.nvmlDeviceGetNumFans);
  if (count === 0) throw notSupported(`Cannot ${action}: the device has no fan`);
  const fans = fan === undefined ? upTo(count) : [checkInteger('fan', fan, 0, count - 1)];
  if (speed === 'automatic') {
    for (const each of fans)
      yield* gpu.required(action, nvml.nvmlDeviceSetDefaultFanSpeed_v2, each);
    return;
  }
  const range = yield* gpu.query(nvml.nvmlDeviceGetMinMaxFanSpeed);
  checkInteger('speed', speed, numberOf(range?.minSpeed) ?? 0, numberOf(range?.maxSpeed) ?? 100);
  for (const each of fans) yield* gpu.required(action, nvml.nvmlDeviceSetFanSpeed_v2, each, speed);
}

/** These act on the calling thread, so they have no async form. */
export function changeAffinity(change: 'set' | 'clear', { handle, parent }: Identity): void {
  const command =
    change === 'set' ? nvml.nvmlDeviceSetCpuAffinity : nvml.nvmlDeviceClearCpuAffinity;
  try {
    command(parent?.handle ?? handle);
  } catch (error) {
    throw explainError(`${change} the CPU affinity`, error);
  }
}
