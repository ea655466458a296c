// The edges that graph memory needs. An edge too many does no harm, so these searches can stop
// early. They trust strands only from the allocation on, since nothing can be removed after that.
import { closedError } from '../common/errors.js';
import { connect, type EdgeType } from './edges.js';
import type { GraphBlock } from './memory.js';
import type { Node, Strand } from './node.js';

/** The nodes, and then all that are over when they are, as far back as the allocation. */
function* overWith(nodes: Iterable<Node>, block: GraphBlock): Generator<Node> {
  const found = new Set(nodes);
  for (const node of found) {
    if (node.serial < block.node.serial) continue;
    yield node;
    // A kernel that may start early may also end before the one that it follows.
    for (const [earlier, edge] of node.predecessors) if (edge === 'completion') found.add(earlier);
  }
}

/** Orders a new node by its `edges`, or the conditional node `around` it, after the allocation. */
export function followAllocation(
  block: GraphBlock,
  edges: Map<Node, EdgeType>,
  around: Node | undefined,
): void {
  if (block.isFreedByNode) throw closedError('The graph memory that the node uses');
  for (const node of overWith(around ? [around] : edges.keys(), block)) {
    if (node.strand === block.node.strand || block.users.has(node)) return;
  }
  if (around) connect(block.node, around, 'completion');
  else edges.set(block.node, 'completion');
}

/** What a node that frees the memory must wait for, besides `tips`. `others` may use it too. */
export function lastUses(
  block: GraphBlock,
  tips: readonly Node[],
  others: readonly Node[],
): Node[] {
  const pending = new Map<Strand | Node, Node>();
  for (const node of [...(block.users.size > 0 ? block.users : [block.node]), ...others]) {
    const key = node.serial < block.node.serial ? node : node.strand;
    if (node.serial > (pending.get(key)?.serial ?? -1)) pending.set(key, node);
  }
  for (const { strand, serial } of overWith(tips, block)) {
    if (serial >= (pending.get(strand)?.serial ?? Infinity)) pending.delete(strand);
    if (pending.size === 0) break;
  }
  return [...pending.values()];
}
