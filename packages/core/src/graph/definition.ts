import {
  type CUcontext,
  type CUgraph,
  cuGraphCreate,
  cuGraphDestroy,
  cuGraphDestroyNode,
  type CUgraphNode,
  cuGraphNodeSetParams,
} from '@cuda-ts/bindings/driver';
import { closedError, invalidState, wrongType } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Partition } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { Kept } from '../memory/kept.js';
import type { Condition } from './condition.js';
import { type EdgeType, runsKernel } from './edges.js';
import { Holdings } from './holdings.js';
import { followAllocation } from './memory-order.js';
import { Node } from './node.js';
import { addOperations, rewrite } from './operations.js';
import { Recordings } from './recordings.js';
import type { Work } from './work.js';

/** The definition behind each `GraphDefinition`. */
export const definitions = new WeakMap<object, Definition>();

export function definitionOf(what: string, value: unknown): Definition {
  const definition = definitions.get(value as object);
  if (!definition) throw wrongType(what, 'a GraphDefinition', value);
  return definition;
}

const allowedInBodies = [
  'kernel',
  'copy',
  'fill',
  'child',
  'foreign',
  'empty',
  'if',
  'while',
  'switch',
];

/** A graph that is being described, or the body of a conditional node in one. */
export class Definition {
  readonly root: Definition;
  readonly nodes = new Set<Node>();
  readonly recordings = new Recordings();
  /** The rest is the root's, and a body shares it. The driver's graph outlasts its instances. */
  readonly kept: Kept;
  readonly conditions: Condition[] = [];
  /** What foreign work was said to use. */
  readonly extras = new Set<Resource>();
  /** The driver then lets it have one instance at a time, and does not copy it. */
  isSingleUse = false;
  hasMemory = false;
  instances = 0;
  /** The definition whose callback is running, which alone can be added to. */
  recording: Definition | undefined;
  /** What left it incomplete. */
  failure: { readonly cause: unknown } | undefined;
  readonly #operands: Holdings;
  readonly #code: Holdings;

  static create(context: Context, partition: Partition | undefined): Definition {
    return new Definition(
      context,
      partition,
      context.run(() => cuGraphCreate(0)),
      undefined,
    );
  }

  constructor(
    readonly context: Context,
    readonly partition: Partition | undefined,
    readonly handle: CUgraph,
    /** The conditional node that it is a body of. */
    readonly parent: Node | undefined,
  ) {
    const root = parent?.definition.root;
    this.root = root ?? this;
    this.#operands = root ? root.#operands : new Holdings();
    const code = (this.#code = root ? root.#code : new Holdings());
    const destroy = (): void => {
      try {
        cuGraphDestroy(handle);
      } finally {
        code.clear();
      }
    };
    this.kept = root?.kept ?? new Kept(context, destroy, partition ? [partition] : []);
  }

  /** The context that its nodes run in. */
  get nodeContext(): CUcontext {
    return this.partition?.handle ?? this.context.handle;
  }

  get closed(): boolean {
    return this.kept.closed;
  }

  checkOpen(): void {
    if (this.closed) throw closedError('The graph definition');
    this.context.throwIfLost();
  }

  checkEditable(): void {
    this.checkOpen();
    const { recording } = this.root;
    if (!recording || recording === this) return;
    throw invalidState(
      'Inside the callback for a body, only the builder that it is given can be used',
    );
  }

  checkWhole(): void {
    this.checkOpen();
    if (this.parent)
      throw invalidState('The body of a conditional node is part of its graph, and not one itself');
    if (this.recording) throw invalidState('The graph is still being captured');
    if (!this.failure) return;
    const message = 'The graph is incomplete, because an error interrupted the recording of a part';
    throw invalidState(message, this.failure);
  }

  /** For instantiating it, embedding it or updating from it. */
  checkComplete(): void {
    this.checkWhole();
    if (this.conditions.some(({ node }) => !node)) {
      throw invalidState('The graph has a condition that no if, while or switch node uses');
    }
  }

  checkMember(what: string, node: Node): void {
    if (node.definition !== this) throw invalidState(`${what} belongs to another graph or body`);
    if (!node.isPresent) throw invalidState(`${what} has been removed from its graph`);
  }

  /** For removing a node or an edge. */
  checkRemovable(): void {
    this.checkEditable();
    if (this.root.hasMemory)
      throw invalidState('Nothing can be removed from a graph that has graph memory');
  }

  add(work: Work, after: readonly Node[]): Node {
    this.checkEditable();
    for (const node of after) this.checkMember('The node to follow', node);
    if (this.parent && !allowedInBodies.includes(work.type)) {
      throw invalidState(
        `The body of a conditional node cannot have a node of type '${work.type}'`,
      );
    }
    const edges = new Map<Node, EdgeType>();
    const overlaps = runsKernel({ work }) && work.call?.shape.attributes.overlapsPrevious;
    for (const node of after)
      edges.set(node, overlaps && runsKernel(node) ? 'programmatic' : 'completion');
    for (const block of work.graphMemory) followAllocation(block, edges, this.parent?.outermost);

    const node = this.context.run(() => this.#create(work, edges));
    this.nodes.add(node);
    this.recordings.add(node);
    for (const block of work.graphMemory) block.users.add(node.outermost);
    this.#hold(work);
    return node;
  }

  /** For a resource that is known only once the node exists, or that no node of ours stands for. */
  hold(resource: Resource, holder: Set<Resource> = this.root.extras): void {
    if (holder.has(resource)) return;
    holder.add(resource);
    this.#operands.add([resource]);
  }

  replace(node: Node, work: Work): void {
    this.checkEditable();
    this.checkMember('The node', node);
    this.context.run(() =>
      rewrite(node.handles, node.work.operations, work.operations, cuGraphNodeSetParams),
    );
    const previous = node.work;
    this.recordings.remove(node);
    node.work = work;
    this.recordings.add(node);
    this.#hold(work);
    this.#letGo(previous);
  }

  remove(node: Node): void {
    this.checkRemovable();
    this.checkMember('The node', node);
    if (node.bodies.length > 0) throw invalidState('A conditional node cannot be removed');
    for (const earlier of node.predecessors.keys()) node.unlink(earlier);
    for (const later of node.successors) later.unlink(node);
    this.nodes.delete(node);
    node.isPresent = false;
    this.recordings.remove(node);
    this.#destroy(node.handles);
    this.#letGo(node.work);
  }

  /** Of a body, this closes the whole graph. */
  close(): void {
    try {
      this.kept.close();
    } finally {
      this.#operands.clear();
    }
  }

  #create(work: Work, edges: ReadonlyMap<Node, EdgeType>): Node {
    const handles: CUgraphNode[] = [];
    try {
      const outputs = addOperations(this.handle, work.operations, edges, handles);
      return new Node(this, handles, outputs, work, edges);
    } catch (error) {
      try {
        this.#destroy(handles);
      } catch {
        // That has marked the graph, and the first error says more.
      }
      throw error;
    }
  }

  #destroy(handles: readonly CUgraphNode[]): void {
    try {
      this.context.run(() => handles.forEach((handle) => cuGraphDestroyNode(handle)));
    } catch (cause) {
      this.root.failure ??= { cause };
      throw cause;
    }
  }

  #hold({ resources, code }: Work): void {
    this.#operands.add(resources);
    this.#code.add(code);
  }

  #letGo({ resources, code }: Work): void {
    this.#operands.remove(resources);
    this.#code.remove(code);
  }
}
