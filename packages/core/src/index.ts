/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Compiles CUDA C++ and runs it, with launches checked against each kernel's real signature.
 * @packageDocumentation
 */
export { CudaError } from '@cuda-ts/bindings';
export { CudaNotFoundError } from '@cuda-ts/pathfinder';

export type { AbortOptions } from './common/checks.js';

export {
  array,
  type ArrayType,
  type CompositeType,
  type DType,
  type Field,
  type Members,
  pointer,
  type PointerType,
  struct,
  type StructOptions,
  type StructType,
  type ValueOf,
  type VectorName,
} from './views/dtype.js';
export type { Range, Shape } from './views/layout.js';
export type { Memory } from './views/region.js';
export type { ScalarName } from './views/scalar.js';
export type { DTypeOf, TypedArray, TypedArrays, Unshared } from './views/typed-arrays.js';
export { StridedMemoryView, type ViewOptions } from './views/view.js';

export type { DeviceProperties, Triple } from './context/gpu.js';

export type { LinkTarget } from './compiler/backends/job.js';
export type { PchStatus } from './compiler/backends/nvrtc.js';
export { type CacheUsage, DiskCache, type DiskCacheOptions } from './compiler/cache/disk-cache.js';
export { type CacheLimit, MemoryCache } from './compiler/cache/memory-cache.js';
export type { CacheAnswer, CacheStore } from './compiler/cache/store.js';
export { type BuildError, CompileError, type Diagnostic, LinkError } from './compiler/errors.js';
export type { CodeType } from './compiler/formats/index.js';
export {
  type ArgumentOf,
  type ArgumentsOf,
  Kernel,
  type ParameterType,
  type PartialArguments,
  type PartialType,
  type UntypedPointer,
} from './compiler/kernel.js';
export { Linker } from './compiler/linker.js';
export { type ForeignCodeOptions, ObjectCode } from './compiler/object-code.js';
export type { Backend } from './compiler/options/table.js';
export type * from './compiler/options/types.js';
export type { KernelParameter } from './compiler/parameter.js';
export { type CompileOptions, type CompileTarget, Program } from './compiler/program.js';

export { CudaBuffer } from './memory/buffer.js';
export { DeviceArray } from './memory/device-array.js';

export type { Dimensions, LaunchConfig } from './execution/config.js';

export { Device } from './device/device.js';
export { Event, type EventOptions } from './device/event.js';
export {
  type DeviceData,
  type Downloaded,
  type HostData,
  Stream,
  type TransferOptions,
  type TransferResult,
  type Uploaded,
} from './device/stream.js';
