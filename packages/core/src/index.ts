/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Compiles CUDA C++ and runs it, with launches checked against each kernel's real signature.
 * @packageDocumentation
 */
export { CudaError } from '@cuda-ts/bindings';
export { CudaNotFoundError } from '@cuda-ts/pathfinder';

export type { AbortOptions } from './common/checks.js';

export * from './views/exports.js';

export type { KernelHandle } from './context/handle.js';

export * from './compiler/exports.js';

export type { MemoryKind } from './views/storage.js';
export {
  type AddressOptions,
  type CloseOptions,
  BufferSlice,
  CudaBuffer,
} from './memory/buffer.js';
export { DeviceArray } from './memory/device-array.js';
export type { Imported, SharedArray, ShareOptions } from './memory/sharing/arrays.js';
export type { Descriptor } from './memory/sharing/descriptor.js';
export type { SharedDType } from './memory/sharing/dtype-json.js';
export type { Origin } from './memory/sharing/lease.js';
export type { SharedPool } from './memory/sharing/pools.js';
export type { Route } from './memory/sharing/routes.js';
export type { SharedChunk } from './memory/virtual/chunk.js';

export type { SharedEvent } from './execution/shared-event.js';

export * from './device/exports.js';
