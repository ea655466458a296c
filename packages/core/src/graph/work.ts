import {
  type CUDA_MEMCPY3D,
  type CUgraphNodeParams,
  CUgraphNodeType,
  type CUlaunchAttribute,
} from '@cuda-ts/bindings/driver';
import type { Context } from '../context/context.js';
import type { LoadedKernel } from '../context/module.js';
import type { Resource } from '../context/resource.js';
import { driverShape, type Shape } from '../execution/shape.js';
import { Allocation } from '../memory/allocation.js';
import type { Runs } from '../memory/copy/plan.js';
import { boxOf, type Sink } from '../memory/copy/sink.js';
import { spareQueue } from '../memory/freeing.js';
import { Condition } from './condition.js';
import type { Definition } from './definition.js';
import type { KernelCall } from './kernel-work.js';
import { GraphBlock } from './memory.js';

/** What a node does. `'foreign'` is work that was queued on a builder's `handle`. */
export type GraphNodeType =
  | 'kernel'
  | 'copy'
  | 'fill'
  | 'allocate'
  | 'free'
  | 'record'
  | 'wait'
  | 'callback'
  | 'child'
  | 'foreign'
  | 'empty'
  | 'if'
  | 'while'
  | 'switch';

/** One of the driver's nodes. */
export interface Operation {
  readonly params: CUgraphNodeParams.Init;
  readonly attributes?: readonly CUlaunchAttribute.Init[];
}

/** What changes how a graph has to be instantiated or launched. */
export type Trait = 'callbacks' | 'priorities';

export function nodeType(
  name: keyof typeof CUgraphNodeType extends `CU_GRAPH_NODE_TYPE_${infer Rest}` ? Rest : never,
): CUgraphNodeType {
  return CUgraphNodeType[`CU_GRAPH_NODE_TYPE_${name}`];
}

/**
 * What one node does, and what it needs for that. A copy or a fill can be any number of the
 * driver's operations, which then run in a row.
 */
export class Work implements Sink {
  readonly context: Context;
  readonly operations: Operation[] = [];
  readonly resources = new Set<Resource>();
  /** Loaded code and green contexts, which the driver's graph refers to for as long as it exists. */
  readonly code = new Set<Resource>();
  /** Memory that other nodes of its graph allocate and free, which its edges must allow for. */
  readonly graphMemory = new Set<GraphBlock>();
  /** Those of its own graph, which last as long as that does. */
  readonly conditions = new Set<Condition>();
  readonly traits = new Set<Trait>();
  call: KernelCall | undefined;
  readonly #temporaries: { close(): void }[] = [];

  constructor(
    readonly root: Definition,
    readonly type: GraphNodeType,
    /** As the user gave them. */
    public parameters: object,
  ) {
    this.context = root.context;
  }

  /** The definition is checked when the work is added to it, after any user code has run. */
  checkUsable(): void {
    this.context.throwIfLost();
  }

  use(resource: Resource, what: string): void {
    if (resource instanceof Condition && resource.root === this.root) {
      this.conditions.add(resource);
    } else {
      resource.checkFor(this.context, what);
      this.keep(resource);
    }
  }

  /** For a resource that has been checked, and is open or retained. */
  keep(resource: Resource): void {
    const block = resource instanceof Allocation ? resource.block : undefined;
    if (block instanceof GraphBlock && block.node.work.root === this.root) {
      this.graphMemory.add(block);
    } else {
      this.resources.add(resource);
    }
  }

  /** For a resource that is made for this work alone. */
  own(resource: Resource & { close(): void }): void {
    this.#temporaries.push(resource);
    this.resources.add(resource);
  }

  /** Call once it has been taken or refused. What it owns then lasts as long as it is held. */
  settle(): void {
    for (const resource of this.#temporaries.splice(0)) resource.close();
  }

  copy(runs: Runs): void {
    this.copyBox({ ...boxOf(runs), Depth: 1 });
  }

  copyBox(copyParams: CUDA_MEMCPY3D.Init): void {
    const memcpy = { copyCtx: this.root.nodeContext, copyParams };
    this.operations.push({ params: { type: nodeType('MEMCPY'), memcpy } });
  }

  /** Only one that can be aimed at a decoy, which is how it is turned off. */
  takesMemset({ axes }: Runs, { kind, context }: Allocation): boolean {
    return axes.length === 0 && kind === 'device' && context === this.context;
  }

  memset({ to, runBytes }: Runs, elementSize: number, value: number): void {
    const memset = {
      dst: to,
      value,
      elementSize,
      width: runBytes / elementSize,
      height: 1,
      ctx: this.root.nodeContext,
    };
    this.operations.push({ params: { type: nodeType('MEMSET'), memset } });
  }

  launch(kernel: LoadedKernel, blocks: number, threads: number, parameter: Uint8Array): void {
    const shape = { grid: [blocks, 1, 1], block: [threads, 1, 1], sharedMemory: 0 } as const;
    this.addKernel(kernel, shape, [parameter.slice()], []);
  }

  addKernel(
    loaded: LoadedKernel,
    shape: Omit<Shape, 'attributes'>,
    kernelParams: Uint8Array[],
    attributes: readonly CUlaunchAttribute.Init[],
  ): void {
    const { partition } = this.root;
    // Only a kernel that is named apart from its context can be put in a green one.
    const target = partition
      ? { kern: loaded.kernel, ctx: partition.handle, kernelParams }
      : { func: loaded.function, kernelParams };
    const kernel = Object.assign(driverShape(shape), target);
    this.operations.push({ params: { type: nodeType('KERNEL'), kernel }, attributes });
  }

  withScratch(byteLength: number, work: (address: bigint) => void): void {
    const scratch = new Allocation(spareQueue(this.context), byteLength);
    this.own(scratch);
    work(scratch.address);
  }
}
