import { inspect } from 'node:util';
import {
  type CUgraphNode,
  cuGraphNodeGetLocalId,
  cuGraphNodeGetToolsId,
} from '@cuda-ts/bindings/driver';
import { wrongType } from '../../common/errors.js';
import type { Kernel } from '../../compiler/kernel.js';
import type { HostFunction } from '../../execution/callbacks.js';
import type { LaunchConfig } from '../../execution/config.js';
import type { Definition } from '../../graph/definition.js';
import { readId } from '../../graph/ids.js';
import { checkSameForm } from '../../graph/mismatch.js';
import type { Node } from '../../graph/node.js';
import { withChangedWork } from '../../graph/planning.js';
import type { GraphNodeType } from '../../graph/work.js';
import type { Event } from '../event.js';
import type { DeviceData } from '../streams/memory.js';
import type { TextureArray } from '../textures/arrays.js';
import type { GraphCondition } from './condition.js';
import type { GraphDefinition } from './definition.js';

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
  /** Work that was queued on {@link GraphBuilder.handle}. */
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

/** Gives the one public object for each node and body of a graph. */
export interface Faces {
  node(node: Node): GraphNode;
  definition(definition: Definition): GraphDefinition;
}

export let nodeOf: (what: string, node: unknown) => Node;

/**
 * One piece of work in a {@link GraphDefinition}.
 * @see docs/graphs.md#changing-a-graph
 */
export class GraphNode<
  Type extends GraphNodeType = GraphNodeType,
  Arguments extends readonly unknown[] = readonly unknown[],
> {
  readonly #node: Node;
  readonly #faces: Faces;

  static {
    nodeOf = (what, value) => {
      if (typeof value === 'object' && value !== null && #node in value) return value.#node;
      throw wrongType(what, 'a GraphNode', value);
    };
  }

  /** @internal */
  constructor(node: Node, faces: Faces) {
    if (typeof faces?.node !== 'function')
      throw wrongType('A GraphNode', 'made by a builder', node);
    this.#node = node;
    this.#faces = faces;
  }

  /** What it does. */
  get type(): Type {
    return this.#node.work.type as Type;
  }

  /** What it was made from, as {@link update} has left it. */
  get parameters(): NodeParameters<Arguments>[Type] {
    return Object.freeze(this.#node.work.parameters) as never;
  }

  /** The graph or body that it was added to. */
  get definition(): GraphDefinition {
    return this.#faces.definition(this.#node.definition);
  }

  /** The nodes that it waits for. */
  get predecessors(): GraphNode[] {
    return Array.from(this.#node.predecessors.keys(), (node) => this.#faces.node(node));
  }

  /** The nodes that wait for it. */
  get successors(): GraphNode[] {
    return Array.from(this.#node.successors, (node) => this.#faces.node(node));
  }

  /** Of a conditional node: the loop's body, the `if` and the `else`, or each case. */
  get bodies(): GraphDefinition[] {
    return this.#node.bodies.map((body) => this.#faces.definition(body));
  }

  /** Whether {@link GraphDefinition.remove} has taken it out. */
  get removed(): boolean {
    return !this.#node.isPresent;
  }

  /** The driver's nodes, for the bindings to read. A strided copy or a fill can have several. */
  get handles(): CUgraphNode[] {
    const { definition, handles } = this.#node;
    definition.checkOpen();
    definition.checkMember('The node', this.#node);
    return [...handles];
  }

  /** Its number in its graph, as profilers show it. Undefined on a driver before CUDA 13.1. */
  get localId(): number | undefined {
    return this.#id(cuGraphNodeGetLocalId);
  }

  /** Its id in the process, as profilers show it. Undefined on a driver before CUDA 13.1. */
  get toolsId(): bigint | undefined {
    return this.#id(cuGraphNodeGetToolsId);
  }

  /** Changes it in the definition, for graphs that are instantiated or updated from that later. */
  update(changes: NodeChanges<Type, Arguments>): void {
    const node = this.#node;
    node.definition.checkEditable();
    node.definition.checkMember('The node', node);
    withChangedWork(
      node,
      () => node.work,
      changes,
      (work) => {
        checkSameForm(node.work, work);
        node.definition.replace(node, work);
      },
    );
  }

  /** @internal */
  [inspect.custom](): string {
    const { kernel } = this.#node.work.parameters as { kernel?: Kernel };
    const notes = [
      kernel ? `kernel ${kernel.name}` : this.type,
      ...(this.removed ? ['removed'] : []),
    ];
    return `GraphNode (${notes.join(', ')})`;
  }

  #id<T>(read: (handle: CUgraphNode) => T): T | undefined {
    const handle = this.handles[0] as CUgraphNode;
    return readId(this.#node.definition.context, () => read(handle));
  }
}
