import type { GraphDefinition } from '@cuda-ts/core';
import type { Kernel } from '../compiler/kernel.js';
import type { HostFunction } from '../execution/callbacks.js';
import type { LaunchConfig } from '../execution/config.js';
import type { Event } from '../execution/event.js';
import type { DeviceData } from '../memory/buffer.js';
import type { TextureArray } from '../texture/array.js';
import type { GraphCondition } from './condition.js';
import type { GraphNodeType } from './work.js';

/** What a node of each type was made from. */
export interface NodeParameters<Arguments extends readonly unknown[] = readonly unknown[]> {
  /** From {@link GraphBuilder.launch}. */
  kernel: Readonly<{
    /** What it launches. */
    kernel: Kernel<Arguments>;
    /** The shape and attributes of the launch. */
    config: LaunchConfig;
    /** The arguments, as JavaScript values. */
    args: Readonly<Arguments>;
  }>;
  /** From {@link GraphBuilder.copy}. */
  copy: Readonly<{
    /** What each run reads. */
    source: DeviceData | TextureArray;
    /** What each run writes. */
    destination: DeviceData | TextureArray;
  }>;
  /** From {@link GraphBuilder.fill} and {@link GraphBuilder.zeros}. */
  fill: Readonly<{
    /** What each run writes. */
    destination: DeviceData;
    /** A view's element, or a buffer's byte or pattern. */
    value: unknown;
  }>;
  /** From an allocation with a {@link GraphMemoryResource}. */
  allocate: Readonly<{
    /** The same in every run. */
    address: bigint;
    /** The bytes that were asked for. */
    byteLength: number;
  }>;
  /** From {@link GraphBuilder.free}. */
  free: Readonly<{
    /** That of the allocation which it ends. */
    address: bigint;
  }>;
  /** From {@link GraphBuilder.record}. */
  record: Readonly<{
    /** Each run records it anew. */
    event: Event;
  }>;
  /** From {@link GraphBuilder.wait}. */
  wait: Readonly<{
    /** Later nodes wait for it. */
    event: Event;
  }>;
  /** From {@link GraphBuilder.callback}. */
  callback: Readonly<{
    /** Called once for each run. The graph waits only for a C function. */
    callback: (() => void) | HostFunction;
  }>;
  /** From {@link GraphBuilder.embed}. The node has a copy of that definition as it was then. */
  child: Readonly<{
    /** The definition that was copied. */
    definition: GraphDefinition;
  }>;
  /** From {@link GraphBuilder.enqueue}, or work that was queued on {@link GraphBuilder.handle}. */
  foreign: Readonly<Record<string, never>>;
  /** A point in the work. */
  empty: Readonly<Record<string, never>>;
  /** From {@link GraphBuilder.if}. */
  if: Readonly<{
    /** The first body runs if it is not 0, and the second, if any, if it is. */
    condition: GraphCondition;
  }>;
  /** From {@link GraphBuilder.while}. */
  while: Readonly<{
    /** The body runs again while it is not 0. */
    condition: GraphCondition;
  }>;
  /** From {@link GraphBuilder.switch}. */
  switch: Readonly<{
    /** The index of the body that runs. */
    condition: GraphCondition;
  }>;
}

/** The parameters to replace. The rest stay, and so do the keys that `config` leaves out. */
export type NodeChanges<
  Type extends GraphNodeType,
  Arguments extends readonly unknown[] = readonly unknown[],
> = Type extends 'kernel'
  ? {
      /** Without `args`, it is given the same ones. */
      readonly kernel?: Kernel<Arguments> | undefined;
      /** The launch's attributes cannot change. */
      readonly config?: Partial<Pick<LaunchConfig, 'grid' | 'block' | 'sharedMemory'>> | undefined;
      /** All of them. */
      readonly args?: Readonly<Arguments> | undefined;
    }
  : Type extends 'copy' | 'fill' | 'record' | 'wait' | 'callback' | 'child'
    ? Partial<NodeParameters[Type]>
    : never;
