import {
  CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER,
  CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
  type CUgraph,
  cuGraphAddDependencies,
  CUgraphDependencyType,
  type CUgraphEdgeData,
  cuGraphRemoveDependencies,
} from '@cuda-ts/bindings/driver';
import { invalidState } from '../common/errors.js';
import type { EdgeType, GraphNode } from './node.js';
import type { Work } from './work.js';

const type = CUgraphDependencyType.CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
export const edgeData: Record<EdgeType, CUgraphEdgeData.Init> = {
  completion: {},
  programmatic: { type, from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC },
  launchCompletion: { type, from_port: CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER },
};

export function runsKernel({ type, operations }: Work): boolean {
  return type === 'kernel' && operations.length > 0;
}

/** It searches from both ends in turn, so a long chain can be connected in either direction. */
function leadsTo(first: GraphNode, last: GraphNode): boolean {
  const [ahead, behind] = [new Set([first]), new Set([last])];
  const backwards = behind.values();
  for (const node of ahead) {
    const { value: other } = backwards.next();
    if (!other) return false;
    if (behind.has(node) || ahead.has(other)) return true;
    for (const later of node.edgesOut) ahead.add(later);
    for (const earlier of other.edgesIn.keys()) behind.add(earlier);
  }
  return false;
}

function changeEdge(
  change: typeof cuGraphRemoveDependencies | typeof cuGraphAddDependencies,
  graph: CUgraph,
  [from, to]: [GraphNode, GraphNode],
  edge: EdgeType,
): void {
  to.work.context.run(() =>
    change(graph, from.driverNodes.slice(-1), to.driverNodes.slice(0, 1), [edgeData[edge]]),
  );
}

/** Both are nodes of `graph`. */
export function connect(graph: CUgraph, from: GraphNode, to: GraphNode, edge: EdgeType): void {
  const known = to.edgesIn.get(from);
  if (known === edge) return;
  if (known) throw invalidState(`The nodes are connected already, by an edge of type '${known}'`);
  if (leadsTo(to, from)) {
    throw invalidState('The edge would close a cycle, which a graph cannot have');
  }
  if (edge !== 'completion' && !(runsKernel(from.work) && runsKernel(to.work))) {
    throw invalidState(`An edge of type '${edge}' can only join two kernels`);
  }
  changeEdge(cuGraphAddDependencies, graph, [from, to], edge);
  to.link(from, edge);
}

export function disconnect(graph: CUgraph, from: GraphNode, to: GraphNode): void {
  const edge = to.edgesIn.get(from);
  if (!edge) throw invalidState('There is no edge from the first node to the second');
  changeEdge(cuGraphRemoveDependencies, graph, [from, to], edge);
  to.unlink(from);
}
