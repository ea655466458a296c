import { inspect } from 'node:util';
import { type CUgraph, cuGraphGetId } from '@cuda-ts/bindings/driver';
import type { Device, Stream } from '@cuda-ts/core';
import { checkBoolean, checkKeyOf, checkOptions } from '../common/checks.js';
import { invalidState } from '../common/errors.js';
import { releaseOrWarn, undoOnError } from '../common/lifetime.js';
import { checkSynchronous } from '../context/capturing.js';
import { contextOf } from '../context/context.js';
import { CudaObject, usableStreamOf } from '../context/cuda-object.js';
import type { DriverStream } from '../context/driver-stream.js';
import { removeNode } from './add-node.js';
import { Branch } from './branch.js';
import { GraphBuilder, type Recorder } from './builder.js';
import { type ConditionOptions, GraphCondition } from './condition.js';
import { type DotOptions, toDot } from './dot.js';
import { connect, disconnect, edgeData } from './edges.js';
import { Graph } from './graph.js';
import { type EdgeType, GraphNode, type NodeList } from './node.js';
import { bodies, readId, RootGraph } from './root.js';

/** An order between two nodes. */
export interface GraphEdge {
  /** The earlier node. */
  readonly from: GraphNode;
  /** The node that waits for it. */
  readonly to: GraphNode;
  /** What it waits for. */
  readonly type: EdgeType;
}

/** Options of {@link GraphDefinition.instantiate}. */
export interface InstantiateOptions {
  /** A stream to {@link Graph.upload} it on. */
  readonly uploadStream?: Stream | undefined;
  /** Lets a kernel take the graph as a `cudaGraphExec_t` and launch it, once it is uploaded. */
  readonly deviceLaunch?: boolean | undefined;
  /** Kernels run at their own `priority`, and not the stream's. By default, if any has one. */
  readonly useNodePriority?: boolean | undefined;
}

/** For a definition that is not made by the user's `new`. */
class Internal {
  constructor(
    readonly root: RootGraph,
    readonly body?: Pick<NodeList, 'handle' | 'parent' | 'memory'>,
  ) {}
}

/**
 * The nodes and edges of a graph. Make one with {@link Stream.capture}, or empty with `new`.
 * @see docs/graphs.md#explicit-nodes-and-edges
 */
export class GraphDefinition extends CudaObject {
  /** The device that it runs on. */
  readonly device: Device;
  readonly #list: NodeList;

  /** An empty graph, to add to with {@link start} and {@link after}. */
  constructor(device: Device);
  /** @internal */
  constructor(device: Device, internal: Internal);
  constructor(device: Device, internal?: Internal) {
    if (!(internal instanceof Internal)) checkOptions('GraphDefinition', internal ?? {}, []);
    const root = internal?.root ?? new RootGraph(contextOf(device), undefined);
    super(root);
    const { handle = root.handle, parent } = internal?.body ?? {};
    const memory = internal?.body?.memory ?? new Map<never, never>();
    this.device = device;
    this.#list = {
      definition: this,
      root,
      handle,
      parent,
      nodes: new Set(),
      recorders: new WeakMap(),
      memory,
      createBody: (handle, parent) =>
        new GraphDefinition(device, new Internal(root, { handle, parent, memory })).#list,
    };
    if (parent) bodies.add(this);
  }

  /** @internal */
  static capture(stream: DriverStream, record: Recorder): GraphDefinition {
    checkSynchronous('The callback', record);
    stream.checkUsable();
    const root = new RootGraph(stream.context, stream.partition);
    const definition = new GraphDefinition(stream.context.gpu.device, new Internal(root));
    stream.isRecording = true;
    try {
      Branch.record(definition.#list, (branch) => record(new GraphBuilder(branch)));
      root.checkIntact();
      return definition;
    } catch (error) {
      releaseOrWarn(() => root.close());
      throw error;
    } finally {
      stream.isRecording = false;
    }
  }

  /** In the order in which they were added, without those of bodies and children. */
  get nodes(): GraphNode[] {
    return [...this.#open().nodes];
  }

  /** Every edge between its {@link nodes}. */
  get edges(): GraphEdge[] {
    return this.nodes.flatMap((to) =>
      Array.from(to.edgesIn, ([from, type]) => ({ from, to, type })),
    );
  }

  /** The driver's graph, for the bindings to read. Change it only through this object. */
  get handle(): CUgraph {
    return this.#open().handle;
  }

  /** Its id, as profilers show it. Undefined on a driver before CUDA 13.1. */
  get id(): number | undefined {
    const { root, handle } = this.#open();
    return readId(root.context, () => cuGraphGetId(handle));
  }

  /** A builder whose first node waits for nothing. */
  start(): GraphBuilder {
    return this.after();
  }

  /** A builder whose first node follows these. */
  after(...nodes: GraphNode[]): GraphBuilder {
    const last = nodes.map((node) => this.#member('Each argument', node));
    return new GraphBuilder(new Branch(this.#open(), last));
  }

  /** Makes `to` wait for `from`, by default until that is over. */
  connect(
    from: GraphNode,
    to: GraphNode,
    options: { readonly type?: EdgeType | undefined } = {},
  ): void {
    checkOptions('connect', options, ['type']);
    const type = checkKeyOf('type', options.type ?? 'completion', edgeData);
    const { root, handle } = this.#list;
    root.checkEditable(handle);
    connect(handle, this.#member('from', from), this.#member('to', to), type);
  }

  /** Removes the edge between two nodes. */
  disconnect(from: GraphNode, to: GraphNode): void {
    disconnect(this.#removable().handle, this.#member('from', from), this.#member('to', to));
  }

  /** Removes a node with its edges, and releases what it used, unless it is a `'foreign'` one. */
  remove(node: GraphNode): void {
    GraphNode.check('node', node);
    removeNode(this.#removable(), this.#member('The node', node));
  }

  /** Makes a condition for one {@link GraphBuilder.if}, `while` or `switch` of this graph. */
  createCondition(options: ConditionOptions = {}): GraphCondition {
    return new GraphCondition(this.#list.root, options);
  }

  /** Makes a graph that can be launched. Later changes to the definition do not affect it. */
  instantiate(options: InstantiateOptions = {}): Graph {
    checkOptions('instantiate', options, ['uploadStream', 'deviceLaunch', 'useNodePriority']);
    const { uploadStream, deviceLaunch = false, useNodePriority } = options;
    checkBoolean('deviceLaunch', deviceLaunch);
    if (useNodePriority !== undefined) checkBoolean('useNodePriority', useNodePriority);
    if (uploadStream !== undefined) usableStreamOf(uploadStream, 'uploadStream');
    RootGraph.ofComplete(this);
    const graph = new Graph(this.#list, deviceLaunch, useNodePriority);
    undoOnError(
      () => releaseOrWarn(() => graph.close()),
      () => uploadStream && graph.upload(uploadStream),
    );
    return graph;
  }

  /** The driver's picture of it, in Graphviz's DOT language. */
  toDot(options: DotOptions = {}): string {
    return toDot(this.#list.root, this.#list.handle, options);
  }

  /** Releases what it uses. Graphs that were made from it go on working, also with its nodes. */
  override close(): void {
    if (this.#list.parent) throw invalidState('A body is closed with the graph that it is in');
    super.close();
  }

  /** @internal */
  override [inspect.custom](): string {
    const { size } = this.#list.nodes;
    const state = this.closed ? 'closed' : `${size} node${size === 1 ? '' : 's'}`;
    return `GraphDefinition (device ${this.device.ordinal}, ${state})`;
  }

  #open(): NodeList {
    this.#list.root.checkOpen();
    return this.#list;
  }

  #removable(): NodeList {
    const { root, handle } = this.#list;
    root.checkEditable(handle);
    if (!root.hasMemory) return this.#list;
    throw invalidState('Nothing can be removed from a graph that has graph memory');
  }

  #member(what: string, value: unknown): GraphNode {
    return GraphNode.check(what, value, this.#list);
  }
}
