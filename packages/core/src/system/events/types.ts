import * as nvml from '@cuda-ts/bindings/nvml';
import { checkArray, checkKeyOf } from '../../common/checks.js';
import { wrongValue } from '../../common/errors.js';

/** What can happen to a GPU. `'xid'` is an error that the driver logs, such as a kernel's fault. */
export type DeviceEventType =
  | 'xid'
  | 'singleBitEccError'
  | 'doubleBitEccError'
  | 'singleBitEccErrorStorm'
  | 'performanceState'
  | 'clock'
  | 'powerSource'
  | 'migConfiguration'
  | 'dramRetirement'
  | 'dramRetirementFailure'
  | 'nonFatalPoison'
  | 'fatalPoison'
  | 'unavailable'
  | 'recoveryAction';

export const deviceEventTypes: Record<DeviceEventType, bigint> = {
  xid: nvml.nvmlEventTypeXidCriticalError,
  singleBitEccError: nvml.nvmlEventTypeSingleBitEccError,
  doubleBitEccError: nvml.nvmlEventTypeDoubleBitEccError,
  singleBitEccErrorStorm: nvml.nvmlEventTypeSingleBitEccErrorStorm,
  performanceState: nvml.nvmlEventTypePState,
  clock: nvml.nvmlEventTypeClock,
  powerSource: nvml.nvmlEventTypePowerSourceChange,
  migConfiguration: nvml.nvmlEventMigConfigChange,
  dramRetirement: nvml.nvmlEventTypeDramRetirementEvent,
  dramRetirementFailure: nvml.nvmlEventTypeDramRetirementFailure,
  nonFatalPoison: nvml.nvmlEventTypeNonFatalPoisonError,
  fatalPoison: nvml.nvmlEventTypeFatalPoisonError,
  unavailable: nvml.nvmlEventTypeGpuUnavailableError,
  recoveryAction: nvml.nvmlEventTypeGpuRecoveryAction,
};

export function checkTypes<Type extends string>(
  types: unknown,
  table: Record<Type, bigint>,
): Type[] | undefined {
  if (types === undefined) return undefined;
  const checked = checkArray('types', types, (what, type) => checkKeyOf(what, type, table));
  if (checked.length === 0) throw wrongValue('types', 'a list of at least one', types);
  return checked;
}
