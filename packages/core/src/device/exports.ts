export type { GlobalOptions } from '../compiler/globals.js';
export type { BorrowKernelOptions } from '../compiler/kernel.js';
export type { ComputeProperties } from '../context/properties/compute.js';
export type { DeviceProperties } from '../context/properties/index.js';
export type { MemoryProperties } from '../context/properties/memory.js';
export type { Triple } from '../context/properties/readers.js';
export type { SystemProperties } from '../context/properties/system.js';
export type { TextureProperties } from '../context/properties/textures.js';
export type { KernelAttributes, ParameterPlace } from '../execution/kernel-attributes.js';
export { Device, type MemoryInfo } from './device.js';
export { GreenContext, type GreenContextOptions } from './green/context.js';
export { MultiprocessorSet, type Split } from './green/multiprocessors.js';
export type { EvenSplitOptions, OneOrEach, SplitOptions } from './green/splitting.js';
export type { WorkQueueOptions, WorkQueues } from './green/work-queues.js';
export {
  type BlockQuery,
  type BlockSizeQuery,
  type BlockSizeSuggestion,
  type ClusterQuery,
  Occupancy,
} from './occupancy.js';
export type { PriorityRange } from '../context/priority.js';
export type { ForeignStream, StreamOptions } from './streams/creation.js';
export type { StreamOrdering } from './streams/ordering.js';

export type { HostFunction } from '../execution/callbacks.js';
export type { AccessPolicy, Dimensions, LaunchConfig, UntimedEvent } from '../execution/config.js';
export type { DotOptions } from '../graph/dot.js';
export type { EdgeType } from '../graph/edges.js';
export type { GraphNodeType } from '../graph/work.js';
export { Event, type EventOptions } from './event.js';
export { GraphBuilder, type Recorder } from './graphs/builder.js';
export type { BuilderAllocateOptions } from './graphs/builder-memory.js';
export { type ConditionOptions, GraphCondition } from './graphs/condition.js';
export { GraphDefinition, type GraphEdge, type InstantiateOptions } from './graphs/definition.js';
export { Graph } from './graphs/graph.js';
export { GraphNode, type NodeChanges, type NodeParameters } from './graphs/node.js';
export { Stream } from './stream.js';

export type { CopyOptions, DiscardOptions, MemoryLocation, NumaNode } from './memory-options.js';
export * from './resources/exports.js';
export * from './textures/exports.js';
export type { DeviceData, StreamMemory } from './streams/memory.js';
export type {
  Downloaded,
  HostData,
  StreamTransfers,
  TransferOptions,
  TransferResult,
  Uploaded,
} from './streams/transfers.js';
