/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Compiles CUDA C++ and runs it, with launches checked against each kernel's real signature.
 * @packageDocumentation
 */
import { CudaObject } from './context/cuda-object.js';

export { CudaError } from '@cuda-ts/bindings';
export { CudaNotFoundError } from '@cuda-ts/pathfinder';

export type { AbortOptions } from './common/checks.js';

export type { AnyStream, ForeignStream } from './context/borrowed-stream.js';
export type { PriorityRange, StreamOptions } from './context/create-stream.js';
export { CudaObject } from './context/cuda-object.js';
export type { ContextLostError, FailedAssertion } from './context/fault.js';
export { GreenContext, type GreenContextOptions } from './context/green/green-context.js';
export { MultiprocessorSet, type Split } from './context/green/multiprocessors.js';
export type { EvenSplitOptions, OneOrEach, SplitOptions } from './context/green/splitting.js';
export type { WorkQueueOptions, WorkQueues } from './context/green/work-queues.js';
export type { KernelHandle } from './context/kernel-handle.js';
export type { ComputeProperties } from './context/properties/compute.js';
export type { DeviceProperties } from './context/properties/index.js';
export type { MemoryProperties } from './context/properties/memory.js';
export type { Triple } from './context/properties/readers.js';
export type { SystemProperties } from './context/properties/system.js';
export type { TextureProperties } from './context/properties/textures.js';
export type { Suspect } from './context/work-log.js';

export type { MemoryKind } from './allocation/block.js';
export type { MemoryLocation, NumaNode } from './allocation/location.js';

export * from './views/exports.js';

export * from './compiler/exports.js';
export type { GlobalOptions } from './compiler/globals.js';
export type { BorrowKernelOptions } from './compiler/kernel.js';

export type { CopyOptions } from './work/copy-batch.js';
export type { DiscardOptions } from './work/prefetch.js';

export {
  type AddressOptions,
  BufferSlice,
  type CloseOptions,
  CudaBuffer,
  type DeviceData,
} from './memory/buffer.js';
export { DeviceArray } from './memory/device-array.js';
export type {
  AllocateOptions,
  CustomMemoryResource,
  OutputOptions,
} from './memory/resources/choose.js';
export { DeviceMemoryResource } from './memory/resources/device.js';
export { ImportedPool, type ImportPoolOptions } from './memory/resources/imported-pool.js';
export {
  type Advice,
  ManagedMemoryResource,
  type ManagedOptions,
  type Placement,
} from './memory/resources/managed.js';
export { PinnedMemoryResource, type PinnedOptions } from './memory/resources/pinned.js';
export {
  type MemoryUsage,
  type PoolOptions,
  PoolResource,
  type PoolSettings,
} from './memory/resources/pool.js';
export { MemoryResource } from './memory/resources/resource.js';
export { VirtualMemoryResource, type VirtualOptions } from './memory/resources/virtual.js';
export type { Imported, SharedArray, ShareOptions } from './memory/sharing/arrays.js';
export type { Descriptor } from './memory/sharing/descriptor.js';
export type { SharedDType } from './memory/sharing/dtype-json.js';
export type { Origin } from './memory/sharing/lease.js';
export type { SharedPool } from './memory/sharing/pools.js';
export type { Route } from './memory/sharing/routes.js';
export type { SharedChunk } from './memory/virtual/chunk.js';

export type { NestedArray, PlainData } from './transfer/plain-array.js';
export type { HostData, TransferOptions, TransferResult, Uploaded } from './transfer/transfer.js';

export {
  MipmappedArray,
  type MipmappedArrayOptions,
  type OpaqueArray,
  TextureArray,
} from './texture/array.js';
export type { ChannelName, TexelType } from './texture/format.js';
export type { TextureArrayOptions } from './texture/geometry.js';
export {
  type GLBufferOptions,
  type GLImageOptions,
  GraphicsResource,
  type MapOptions,
} from './texture/graphics.js';
export type { AddressMode, FilterMode, TextureOptions } from './texture/sampling.js';
export { TensorMap } from './texture/tensor-map.js';
export { Surface, type TexelAccess, Texture, type TextureSource } from './texture/texture.js';
export type { TensorDataType, TensorMapOptions } from './texture/tiling.js';

export type { HostFunction } from './execution/callbacks.js';
export type { AccessPolicy, Dimensions, LaunchConfig, UntimedEvent } from './execution/config.js';
export { Event, type EventOptions } from './execution/event.js';
export type { KernelAttributes, ParameterPlace } from './execution/kernel-attributes.js';
export {
  type BlockQuery,
  type BlockSizeQuery,
  type BlockSizeSuggestion,
  type ClusterQuery,
  Occupancy,
} from './execution/occupancy.js';
export type { SharedEvent } from './execution/shared-event.js';
export type {
  AccessOptions,
  BuilderAllocateOptions,
  WorkObserver,
  WorkScope,
  WorkTarget,
} from './execution/work-target.js';

export { GraphBuilder, type Recorder } from './graph/builder.js';
export { type ConditionOptions, GraphCondition } from './graph/condition.js';
export { GraphDefinition, type GraphEdge, type InstantiateOptions } from './graph/definition.js';
export type { DotOptions } from './graph/dot.js';
export { Graph } from './graph/graph.js';
export { type GraphMemoryOptions, GraphMemoryResource } from './graph/memory-resource.js';
export { type EdgeType, GraphNode } from './graph/node.js';
export type { NodeChanges, NodeParameters } from './graph/node-parameters.js';
export type { GraphNodeType } from './graph/work.js';

export { Device, type MemoryInfo } from './device.js';
export { type Downloaded, Stream } from './stream.js';

// This has `require()` load the classes at once, as `import` does, so that `common/timers.ts` gets the real timers.
CudaObject.resourceOf(undefined);
