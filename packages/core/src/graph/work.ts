import {
  type CUDA_MEMCPY3D,
  type CUgraphNode,
  type CUgraphNodeParams,
  CUgraphNodeType,
  type CUlaunchAttribute,
} from '@cuda-ts/bindings/driver';
import { allocationOf } from '../allocation/access.js';
import type { Allocation } from '../allocation/allocation.js';
import { undoOnError } from '../common/lifetime.js';
import type { RefCount } from '../common/ref-count.js';
import type { Usable } from '../context/driver-stream.js';
import type { LoadedKernel } from '../context/module.js';
import type { Triple } from '../context/properties/readers.js';
import type { Resource } from '../context/resource.js';
import type { GraphRecord } from '../execution/kernel-checks.js';
import { driverShape, type Setup } from '../execution/setup.js';
import type { Runs } from '../work/copy-plan.js';
import { type CopyScope, memcpy2DOf, Scope } from '../work/scope.js';
import { GraphCondition } from './condition.js';
import { GraphBlock } from './graph-block.js';
import type { Needs, RootGraph, Trait } from './root.js';

/** What a node does. `'foreign'` is work that another library queued, as with `enqueue`. */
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

/** A kernel node, as far as an update can leave it unchanged. By then any part may be closed. */
export interface KernelCall {
  readonly setup: Setup;
  readonly grid: Triple;
  readonly values: Uint8Array[];
  /** What the arguments use. */
  readonly operands: readonly Usable[];
  /** What the last of the values refers to, if the kernel has checks. */
  readonly record: GraphRecord | undefined;
}

type DriverNodeType = keyof typeof CUgraphNodeType extends `CU_GRAPH_NODE_TYPE_${infer Rest}`
  ? Rest
  : never;

export function nodeType(name: DriverNodeType): CUgraphNodeType {
  return CUgraphNodeType[`CU_GRAPH_NODE_TYPE_${name}`];
}

/**
 * The scope of one node: what it does, and what it needs for that. A copy or a fill can be any
 * number of the driver's operations, which then run in a row.
 */
export class Work extends Scope implements CopyScope, Needs {
  readonly operations: Operation[] = [];
  readonly resources = new Set<Usable>();
  readonly code = new Set<Usable>();
  /** Memory that other nodes of its graph allocate and free, which its edges must allow for. */
  readonly graphMemory = new Set<GraphBlock>();
  readonly conditions = new Set<GraphCondition>();
  readonly traits = new Set<Trait>();
  /** What was made for it alone, to be closed once a graph has retained or refused it. */
  readonly owned: RefCount[] = [];
  call: KernelCall | undefined;
  /** Its kernel's, or its child's kernels'. */
  kernelNames: readonly string[] = [];

  constructor(
    readonly root: RootGraph,
    readonly type: GraphNodeType,
    /** As the user gave them. */
    public parameters: object = {},
  ) {
    super(root.context, null);
  }

  use(resource: Usable, what: string): void {
    if (GraphCondition.handleIn(this.root, resource) !== undefined) {
      this.conditions.add(resource as GraphCondition);
    } else {
      resource.checkFor(this.context, what);
      this.keep(resource);
    }
  }

  /** For a resource that has been checked, and is open or retained. */
  keep(resource: Usable): void {
    const block = allocationOf(resource)?.block;
    if (block instanceof GraphBlock && block.root === this.root) this.graphMemory.add(block);
    else this.resources.add(resource);
  }

  override own<T extends Resource>(resource: T): T {
    this.owned.push(resource);
    this.resources.add(resource);
    return resource;
  }

  add(type: DriverNodeType, params: CUgraphNodeParams.Init): this {
    this.operations.push({ params: { type: nodeType(type), ...params } });
    return this;
  }

  memcpy(runs: Runs): void {
    this.memcpy3D({ ...memcpy2DOf(runs), Depth: 1 });
  }

  memcpy3D(copyParams: CUDA_MEMCPY3D.Init): void {
    this.add('MEMCPY', { memcpy: { copyCtx: this.root.nodeContext, copyParams } });
  }

  /** Only a flat one of this device's memory, since it is disabled by pointing it at spare bytes. */
  canMemset({ axes }: Runs, { kind, context }: Allocation): boolean {
    return axes.length === 0 && kind === 'device' && context === this.context;
  }

  memset({ to: dst, runBytes }: Runs, elementSize: number, value: number): void {
    const [width, ctx] = [runBytes / elementSize, this.root.nodeContext];
    this.add('MEMSET', { memset: { dst, value, elementSize, width, height: 1, ctx } });
  }

  launch(kernel: LoadedKernel, blocks: number, threads: number, parameter: Uint8Array): void {
    this.addKernel(kernel, driverShape([blocks, 1, 1], [threads, 1, 1], 0), [parameter.slice()]);
  }

  addKernel(
    loaded: LoadedKernel,
    shape: ReturnType<typeof driverShape>,
    kernelParams: Uint8Array[],
    attributes: readonly CUlaunchAttribute.Init[] = [],
  ): void {
    const { partition } = this.root;
    // Only a kernel that is named apart from its context can be put in a green one.
    const target = partition
      ? { kern: loaded.kernel, ctx: partition.handle, kernelParams }
      : { func: loaded.function, kernelParams };
    const kernel = Object.assign(shape, target);
    this.operations.push({ params: { type: nodeType('KERNEL'), kernel }, attributes });
  }
}

/** Sets the values of the driver's nodes: all of them, or after a failure none. */
export function rewrite(
  handles: readonly CUgraphNode[],
  before: Work,
  after: Work,
  set: (handle: CUgraphNode, params: CUgraphNodeParams.Init) => void,
): void {
  let done = 0;
  const setAt = ({ params }: Operation, i: number): void => set(handles[i] as CUgraphNode, params);
  after.context.run(() =>
    undoOnError(
      () => before.operations.slice(0, done).forEach(setAt),
      () => after.operations.forEach((operation, i) => setAt(operation, (done = i))),
    ),
  );
}
