// What the package exports from this folder.
export type { AllocateOptions, CustomMemoryResource } from './custom.js';
export { DeviceMemoryResource } from './device.js';
export { type GraphMemoryOptions, GraphMemoryResource } from './graph.js';
export { ImportedPool, type ImportPoolOptions } from './imported-pool.js';
export {
  type Advice,
  ManagedMemoryResource,
  type ManagedOptions,
  type Placement,
} from './managed.js';
export { PinnedMemoryResource, type PinnedOptions } from './pinned.js';
export { type MemoryUsage, type PoolOptions, PoolResource, type PoolSettings } from './pool.js';
export { MemoryResource } from './resource.js';
export { VirtualMemoryResource, type VirtualOptions } from './virtual.js';
