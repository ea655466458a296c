import type { CUgraphNode, CUgraphNodeParams } from '@cuda-ts/bindings/driver';
import type { Definition } from './definition.js';
import type { EdgeType } from './edges.js';
import type { GraphBlock } from './memory.js';
import type { Work } from './work.js';

/** Nodes that were added one behind the other. It tells their order without a search. */
export interface Strand {
  last: Node;
}

let count = 0;

export class Node {
  /** A node that is added later has a higher one. */
  readonly serial = count++;
  readonly predecessors = new Map<Node, EdgeType>();
  readonly successors = new Set<Node>();
  readonly bodies: Definition[] = [];
  /** The graph memory that its edges were made for. */
  readonly graphMemory: ReadonlySet<GraphBlock>;
  readonly strand: Strand;
  /** No update changes this. */
  readonly isKernel: boolean;
  /** False once it has been removed from its definition. */
  isPresent = true;

  constructor(
    readonly definition: Definition,
    /** The driver's nodes, in a row. Work with no operations has an empty one. */
    readonly handles: readonly CUgraphNode[],
    /** What the driver wrote: an allocation's address, or a conditional node's bodies. */
    readonly outputs: CUgraphNodeParams,
    public work: Work,
    edges: ReadonlyMap<Node, EdgeType>,
  ) {
    this.graphMemory = work.graphMemory;
    this.isKernel = work.type === 'kernel';
    const [before] =
      [...edges].find(([node, edge]) => edge === 'completion' && node.strand.last === node) ?? [];
    this.strand = before?.strand ?? { last: this };
    this.strand.last = this;
    for (const [earlier, edge] of edges) this.link(earlier, edge);
  }

  /** Itself, or the conditional node around it that is in no body. */
  get outermost(): Node {
    return this.definition.parent?.outermost ?? this;
  }

  link(earlier: Node, edge: EdgeType): void {
    this.predecessors.set(earlier, edge);
    earlier.successors.add(this);
  }

  unlink(earlier: Node): void {
    this.predecessors.delete(earlier);
    earlier.successors.delete(this);
  }
}
