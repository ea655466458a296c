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

export { type BuildError, CompileError, type Diagnostic, LinkError } from './compiler/errors.js';
export type { CodeType } from './compiler/formats/index.js';
export {
  type ArgumentOf,
  type ArgumentsOf,
  Kernel,
  type ParameterType,
  type UntypedPointer,
} from './compiler/kernel.js';
export { Linker } from './compiler/linker.js';
export type { LinkTarget } from './compiler/nvjitlink.js';
export { ObjectCode } from './compiler/object-code.js';
export type { BuildOptions, LinkerOptions, ProgramOptions } from './compiler/options.js';
export type { KernelParameter } from './compiler/parameter.js';
export { type CompileOptions, Program } from './compiler/program.js';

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
