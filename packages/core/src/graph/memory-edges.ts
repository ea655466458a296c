// The edges that graph memory needs. An edge too many does no harm, so these searches can stop
// early. They trust paths only from the allocation on, since nothing can be removed after that.
import { closedError } from '../common/errors.js';
import { connect } from './edges.js';
import type { GraphBlock } from './graph-block.js';
import type { EdgeType, GraphNode, NodeList } from './node.js';

export function usesOf(
  list: NodeList,
  block: GraphBlock,
): { node: GraphNode; users: Set<GraphNode> } {
  return list.memory.get(block) as ReturnType<typeof usesOf>;
}

/** The nodes, and all that must have ended when they have, as far back as `allocation`. */
function* ancestorsOf(nodes: Iterable<GraphNode>, allocation: GraphNode): Generator<GraphNode> {
  const found = new Set(nodes);
  for (const node of found) {
    if (node.serial < allocation.serial) continue;
    yield node;
    // A kernel that may start early may also end before the one that it follows.
    for (const [earlier, edge] of node.edgesIn) if (edge === 'completion') found.add(earlier);
  }
}

/** Orders a new node by its `edges`, or the conditional node around it, after the allocation. */
export function followAllocation(
  list: NodeList,
  block: GraphBlock,
  edges: Map<GraphNode, EdgeType>,
): void {
  if (block.isFreedByNode) throw closedError('The graph memory that the node uses');
  const { node: allocation, users } = usesOf(list, block);
  const around = list.parent?.outermost;
  for (const node of ancestorsOf(around ? [around] : edges.keys(), allocation)) {
    if (node.path === allocation.path || users.has(node)) return;
  }
  if (around) connect(list.root.handle, allocation, around, 'completion');
  else edges.set(allocation, 'completion');
}

/** What a node that frees the memory must wait for, besides `last`. `others` may use it too. */
export function lastUses(
  list: NodeList,
  block: GraphBlock,
  last: readonly GraphNode[],
  others: readonly GraphNode[],
): GraphNode[] {
  const { node: allocation, users } = usesOf(list, block);
  const pending = new Map<object, GraphNode>();
  for (const node of [...(users.size > 0 ? users : [allocation]), ...others]) {
    const key = node.serial < allocation.serial ? node : node.path;
    if (node.serial > (pending.get(key)?.serial ?? -1)) pending.set(key, node);
  }
  for (const { path, serial } of ancestorsOf(last, allocation)) {
    if (serial >= (pending.get(path)?.serial ?? Infinity)) pending.delete(path);
    if (pending.size === 0) break;
  }
  return [...pending.values()];
}
