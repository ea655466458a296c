export type { DeviceProperties, Triple } from '../context/gpu.js';
export { Device } from './device.js';
export type { StreamOrdering } from './streams/ordering.js';
