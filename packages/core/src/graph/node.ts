import { inspect } from 'node:util';
import {
  type CUgraph,
  type CUgraphNode,
  cuGraphNodeGetLocalId,
  cuGraphNodeGetToolsId,
  cuGraphNodeSetParams,
} from '@cuda-ts/bindings/driver';
import type { GraphDefinition } from '@cuda-ts/core';
import { checkMadeBy } from '../common/checks.js';
import { invalidState, wrongType } from '../common/errors.js';
import type { Kernel } from '../compiler/kernel.js';
import type { GraphBlock } from './graph-block.js';
import { checkSameForm } from './mismatch.js';
import type { NodeChanges, NodeParameters } from './node-parameters.js';
import { withChangedWork } from './planning.js';
import { readId, type RootGraph } from './root.js';
import { type GraphNodeType, rewrite, Work } from './work.js';

/**
 * When the later node may start: when the earlier one is over, or, between kernels, when each of its
 * blocks has called `cudaTriggerProgrammaticLaunchCompletion()` or has started.
 */
export type EdgeType = 'completion' | 'programmatic' | 'launchCompletion';

/** The nodes of one `CUgraph`: a whole graph, or the body of a conditional node. */
export interface NodeList {
  readonly definition: GraphDefinition;
  readonly root: RootGraph;
  readonly handle: CUgraph;
  /** The conditional node that it is a body of. */
  readonly parent: GraphNode | undefined;
  readonly nodes: Set<GraphNode>;
  /** The nodes that record each event, in the order in which they were added. */
  readonly recorders: WeakMap<object, GraphNode[]>;
  /** The node that allocates each block of the whole graph's memory, and the nodes that use it. */
  readonly memory: Map<GraphBlock, { readonly node: GraphNode; readonly users: Set<GraphNode> }>;
  createBody(handle: CUgraph, parent: GraphNode): NodeList;
}

let nodeCount = 0;

/**
 * One piece of work in a {@link GraphDefinition}.
 * @see docs/graphs.md#changing-a-graph
 */
export class GraphNode<
  Type extends GraphNodeType = GraphNodeType,
  Arguments extends readonly unknown[] = readonly unknown[],
> {
  /** @internal A node that is added later has a higher one. */
  readonly serial = nodeCount++;
  /** @internal */
  readonly edgesIn = new Map<GraphNode, EdgeType>();
  /** @internal */
  readonly edgesOut = new Set<GraphNode>();
  /** @internal */
  readonly bodyLists: NodeList[] = [];
  /** @internal The graph memory that its edges were made for. */
  readonly graphMemory: ReadonlySet<GraphBlock>;
  /** @internal Shared by nodes that were added one behind the other, whose order needs no search. */
  readonly path: { last: GraphNode };
  /** @internal The driver's nodes, in a row: an empty one for no operations, and none once removed. */
  readonly driverNodes: CUgraphNode[];
  /** @internal Asking `work` would cost `setArguments` a cache miss. */
  readonly isKernel: boolean;
  /** @internal */
  work: Work;
  readonly #list: NodeList;

  /** @hidden */
  constructor(
    work: Work,
    list: NodeList,
    driverNodes: CUgraphNode[],
    edges: ReadonlyMap<GraphNode, EdgeType>,
  ) {
    this.work = checkMadeBy('A GraphNode', 'a builder', work, Work);
    this.#list = list;
    this.driverNodes = driverNodes;
    this.graphMemory = work.graphMemory;
    this.isKernel = work.type === 'kernel';
    const self = this as GraphNode;
    const [before] =
      [...edges].find(([node, edge]) => edge === 'completion' && node.path.last === node) ?? [];
    this.path = before?.path ?? { last: self };
    this.path.last = self;
    for (const [earlier, edge] of edges) this.link(earlier, edge);
    list.nodes.add(self);
    this.#register();
  }

  /** @internal With a `list`, it must be one of its nodes. */
  static check(what: string, value: unknown, list?: NodeList): GraphNode {
    if (typeof value !== 'object' || value === null || !(#list in value)) {
      throw wrongType(what, 'a GraphNode', value);
    }
    if (list && value.#list !== list)
      throw invalidState(`${what} belongs to another graph or body`);
    if (list && value.removed) throw invalidState(`${what} has been removed from its graph`);
    return value as GraphNode;
  }

  /** What it does. */
  get type(): Type {
    return this.work.type as Type;
  }

  /** What it was made from, as {@link update} has left it. */
  get parameters(): NodeParameters<Arguments>[Type] {
    return Object.freeze(this.work.parameters) as never;
  }

  /** The graph or body that it was added to. */
  get definition(): GraphDefinition {
    return this.#list.definition;
  }

  /** The nodes that it waits for. */
  get predecessors(): GraphNode[] {
    return [...this.edgesIn.keys()];
  }

  /** The nodes that wait for it. */
  get successors(): GraphNode[] {
    return [...this.edgesOut];
  }

  /** Of a conditional node: the loop's body, the `if` and the `else`, or each case. */
  get bodies(): GraphDefinition[] {
    return this.bodyLists.map(({ definition }) => definition);
  }

  /** Whether {@link GraphDefinition.remove} has taken it out. */
  get removed(): boolean {
    return this.driverNodes.length === 0;
  }

  /** The driver's nodes, for the bindings to read. A strided copy or a fill can have several. */
  get handles(): CUgraphNode[] {
    this.#list.root.checkOpen();
    return [...GraphNode.check('The node', this, this.#list).driverNodes];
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
    const { root, handle } = this.#list;
    const current = (): Work => {
      root.checkEditable(handle);
      return GraphNode.check('The node', this, this.#list).work;
    };
    withChangedWork(current, this.graphMemory, changes, (work) => {
      const previous = this.work;
      checkSameForm(previous, work);
      rewrite(this.driverNodes, previous, work, cuGraphNodeSetParams);
      this.#unlistRecorder();
      this.work = work;
      this.#register();
      root.removeNeeds(previous);
    });
  }

  /** @internal Itself, or the conditional node around it that is in no body. */
  get outermost(): GraphNode {
    return this.#list.parent?.outermost ?? (this as GraphNode);
  }

  /** @internal */
  link(earlier: GraphNode, edge: EdgeType): void {
    this.edgesIn.set(earlier, edge);
    earlier.edgesOut.add(this as GraphNode);
  }

  /** @internal */
  unlink(earlier: GraphNode): void {
    this.edgesIn.delete(earlier);
    earlier.edgesOut.delete(this as GraphNode);
  }

  /** @internal Takes it out of its list with its edges, and returns the driver's nodes. */
  detach(): CUgraphNode[] {
    for (const earlier of this.edgesIn.keys()) this.unlink(earlier);
    for (const later of this.edgesOut) later.unlink(this as GraphNode);
    this.#list.nodes.delete(this as GraphNode);
    this.#unlistRecorder();
    return this.driverNodes.splice(0);
  }

  /** @internal */
  [inspect.custom](): string {
    const { kernel } = this.work.parameters as { kernel?: Kernel };
    const what = kernel ? `kernel ${kernel.name}` : this.type;
    return `GraphNode (${what}${this.removed ? ', removed' : ''})`;
  }

  #id<T>(read: (handle: CUgraphNode) => T): T | undefined {
    const handle = this.handles[0] as CUgraphNode;
    return readId(this.work.context, () => read(handle));
  }

  /** Of a node that records an event, all those in its list that record the same. */
  #recorders(): GraphNode[] | undefined {
    if (this.work.type !== 'record') return undefined;
    const [{ event }, { recorders }] = [this.work.parameters as { event: object }, this.#list];
    if (!recorders.has(event)) recorders.set(event, []);
    return recorders.get(event);
  }

  #register(): void {
    this.#list.root.addNeeds(this.work);
    const all = this.#recorders();
    all?.splice(all.findLastIndex(({ serial }) => serial < this.serial) + 1, 0, this as GraphNode);
  }

  #unlistRecorder(): void {
    const all = this.#recorders();
    all?.splice(all.lastIndexOf(this as GraphNode), 1);
  }
}
