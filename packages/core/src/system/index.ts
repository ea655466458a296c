/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Monitoring and control of the machine's GPUs, and checkpoints of its processes. It needs only
 * NVIDIA's driver.
 * @packageDocumentation
 */
export { CudaProcess } from './checkpoint/process.js';
export type { LockOptions, ProcessState, RestoreOptions } from './checkpoint/transitions.js';
export type { FanOptions, MigActivation } from './controls.js';
export { type ListOptions, SystemDevice } from './device.js';
export { type DeviceEvent, watchDevices, watchDevicesSync } from './events/devices.js';
export { type DriverEvent, watchDriver, watchDriverSync } from './events/driver.js';
export type { DeviceEventType } from './events/types.js';
export { EventWatcher, type WatchOptions } from './events/watcher.js';
export type { CamelCase, Field, FieldName, FieldNameOf, FieldValue } from './fields.js';
export { processName, processNameSync, type ProcessUsage } from './processes.js';
export type { BoardReadings } from './readings/board.js';
export {
  type ReadingName,
  readingNames,
  type Readings,
  type ReadingsOf,
} from './readings/index.js';
export type { LinkReadings, NvLink } from './readings/links.js';
export type {
  ClockDomain,
  ClockRange,
  PerformanceReadings,
  ThrottleReason,
} from './readings/performance.js';
export type { ThermalReadings } from './readings/thermal.js';
export type { MemoryUsage, UsageReadings } from './readings/usage.js';
export type { PeerStatus, Topology, TopologyLevel } from './topology.js';
export { type Versions, versions, versionsSync } from './versions.js';
