import { inspect } from 'node:util';
import { type CUgraph, cuGraphGetId } from '@cuda-ts/bindings/driver';
import { checkBoolean, checkKeyOf, checkOptions } from '../../common/checks.js';
import { invalidState } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import type { Queue } from '../../context/queue.js';
import { Chain, checkRecorder, recordInto } from '../../graph/chain.js';
import { Definition, definitions } from '../../graph/definition.js';
import { type DotOptions, toDot } from '../../graph/dot.js';
import { connect, disconnect, edgeData, type EdgeType } from '../../graph/edges.js';
import { Executable } from '../../graph/executable.js';
import { readId } from '../../graph/ids.js';
import type { Node } from '../../graph/node.js';
import { releaseOrWarn } from '../../views/borrowed.js';
import type { Device } from '../device.js';
import { contextOf } from '../identity.js';
import type { Stream } from '../stream.js';
import { usableQueueOf } from '../streams/ordering.js';
import { GraphBuilder, type Recorder } from './builder.js';
import { type ConditionOptions, createCondition, type GraphCondition } from './condition.js';
import { Graph } from './graph.js';
import { type Faces, GraphNode, nodeOf } from './node.js';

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

/** Reachable only from public objects, so that a definition that is dropped can be collected. */
class GraphFaces implements Faces {
  readonly #nodes = new WeakMap<Node, GraphNode>();
  readonly definitions = new Map<Definition, GraphDefinition>();

  constructor(readonly device: Device) {}

  node(node: Node): GraphNode {
    const face = this.#nodes.get(node) ?? new GraphNode(node, this);
    this.#nodes.set(node, face);
    return face;
  }

  definition(definition: Definition): GraphDefinition {
    return (
      this.definitions.get(definition) ??
      new GraphDefinition(this.device, { definition, faces: this })
    );
  }
}

/**
 * The nodes and edges of a graph. Make one with {@link Stream.capture}, or empty with `new`.
 * @see docs/graphs.md#explicit-nodes-and-edges
 */
export class GraphDefinition {
  /** The device that it runs on. */
  readonly device: Device;
  readonly #definition: Definition;
  readonly #faces: GraphFaces;

  /** An empty graph, to add to with {@link start} and {@link after}. */
  constructor(device: Device);
  /** @internal */
  constructor(device: Device, existing: { definition: Definition; faces: GraphFaces });
  constructor(device: Device, existing?: { definition: Definition; faces: GraphFaces }) {
    if (!(existing?.faces instanceof GraphFaces))
      checkOptions('GraphDefinition', existing ?? {}, []);
    this.device = device;
    this.#definition = existing?.definition ?? Definition.create(contextOf(device), undefined);
    this.#faces = existing?.faces ?? new GraphFaces(device);
    this.#faces.definitions.set(this.#definition, this);
    definitions.set(this, this.#definition);
    if (!this.#definition.parent) closeWhenCollected(this, this.#definition);
  }

  /** In the order in which they were added, without those of bodies and children. */
  get nodes(): GraphNode[] {
    return Array.from(this.#open().nodes, (node) => this.#faces.node(node));
  }

  /** Every edge between its {@link nodes}. */
  get edges(): GraphEdge[] {
    const faces = this.#faces;
    return [...this.#open().nodes].flatMap((to) =>
      Array.from(to.predecessors, ([from, type]) => ({
        from: faces.node(from),
        to: faces.node(to),
        type,
      })),
    );
  }

  /** The driver's graph, for the bindings to read. Change it only through this object. */
  get handle(): CUgraph {
    return this.#open().handle;
  }

  /** Its id, as profilers show it. Undefined on a driver before CUDA 13.1. */
  get id(): number | undefined {
    const { context, handle } = this.#open();
    return readId(context, () => cuGraphGetId(handle));
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#definition.closed;
  }

  /** A builder whose first node waits for nothing. */
  start(): GraphBuilder {
    return this.after();
  }

  /** A builder whose first node follows these. */
  after(...nodes: GraphNode[]): GraphBuilder {
    const tips = nodes.map((node) => this.#member('Each argument', node));
    return new GraphBuilder(new Chain(this.#open(), tips), this.#faces);
  }

  /** Makes `to` wait for `from`, by default until that is over. */
  connect(
    from: GraphNode,
    to: GraphNode,
    options: { readonly type?: EdgeType | undefined } = {},
  ): void {
    checkOptions('connect', options, ['type']);
    const type = checkKeyOf('type', options.type ?? 'completion', edgeData);
    this.#definition.checkEditable();
    connect(this.#member('from', from), this.#member('to', to), type);
  }

  /** Removes the edge between two nodes. */
  disconnect(from: GraphNode, to: GraphNode): void {
    this.#definition.checkRemovable();
    disconnect(this.#member('from', from), this.#member('to', to));
  }

  /** Removes a node with its edges, and lets go of what it used. */
  remove(node: GraphNode): void {
    this.#definition.remove(nodeOf('node', node));
  }

  /** Makes a condition for one {@link GraphBuilder.if}, `while` or `switch` of this graph. */
  createCondition(options: ConditionOptions = {}): GraphCondition {
    return createCondition(this.#definition, options);
  }

  /** Makes a graph that can be launched. Later changes to the definition do not affect it. */
  instantiate(options: InstantiateOptions = {}): Graph {
    checkOptions('instantiate', options, ['uploadStream', 'deviceLaunch', 'useNodePriority']);
    const { uploadStream, deviceLaunch = false, useNodePriority } = options;
    checkBoolean('deviceLaunch', deviceLaunch);
    if (useNodePriority !== undefined) checkBoolean('useNodePriority', useNodePriority);
    const queue =
      uploadStream === undefined ? undefined : usableQueueOf(uploadStream, 'uploadStream');
    const executable = new Executable(this.#open(), deviceLaunch, useNodePriority);
    try {
      if (queue) executable.upload(queue);
    } catch (error) {
      releaseOrWarn(() => executable.close());
      throw error;
    }
    return new Graph(this, executable);
  }

  /** The driver's picture of it, in Graphviz's DOT language. */
  toDot(options: DotOptions = {}): string {
    return toDot(this.#definition, options);
  }

  /** Lets go of what it uses. Graphs that were made from it go on working, also with its nodes. */
  close(): void {
    if (this.#definition.parent)
      throw invalidState('A body is closed with the graph that it is in');
    this.#definition.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const { size } = this.#definition.nodes;
    const state = this.closed ? 'closed' : `${size} node${size === 1 ? '' : 's'}`;
    return `GraphDefinition (device ${this.device.ordinal}, ${state})`;
  }

  #open(): Definition {
    this.#definition.checkOpen();
    return this.#definition;
  }

  #member(what: string, value: unknown): Node {
    const node = nodeOf(what, value);
    this.#definition.checkMember(what, node);
    return node;
  }
}

export function capture(device: Device, queue: Queue, record: Recorder): GraphDefinition {
  checkRecorder('The callback', record);
  queue.checkUsable();
  const definition = Definition.create(queue.context, queue.partition);
  const faces = new GraphFaces(device);
  const face = faces.definition(definition);
  queue.recording = true;
  try {
    recordInto(definition, (chain) => record(new GraphBuilder(chain, faces)));
    definition.checkWhole();
    return face;
  } catch (error) {
    releaseOrWarn(() => definition.close());
    throw error;
  } finally {
    queue.recording = false;
  }
}
