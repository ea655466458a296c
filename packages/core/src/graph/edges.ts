import {
  CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER,
  CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
  cuGraphAddDependencies,
  CUgraphDependencyType,
  type CUgraphEdgeData,
  type CUgraphNode,
  cuGraphRemoveDependencies,
} from '@cuda-ts/bindings/driver';
import { invalidState } from '../common/errors.js';
import type { Node } from './node.js';

/**
 * When the later node may start: when the earlier one is over, or, between kernels, when each of its
 * blocks has called `cudaTriggerProgrammaticLaunchCompletion()` or has started.
 */
export type EdgeType = 'completion' | 'programmatic' | 'launchCompletion';

const type = CUgraphDependencyType.CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
export const edgeData: Record<EdgeType, CUgraphEdgeData.Init> = {
  completion: {},
  programmatic: { type, from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC },
  launchCompletion: { type, from_port: CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER },
};

export function lastHandle({ handles }: Node): CUgraphNode {
  return handles.at(-1) as CUgraphNode;
}

export function runsKernel({ work }: Pick<Node, 'work'>): boolean {
  return work.type === 'kernel' && work.operations.length > 0;
}

/** It searches from both ends in turn, so a long chain can be connected in either direction. */
function leadsTo(first: Node, last: Node): boolean {
  const [ahead, behind] = [new Set([first]), new Set([last])];
  const backwards = behind.values();
  for (const node of ahead) {
    const { value: other } = backwards.next();
    if (!other) return false;
    if (behind.has(node) || ahead.has(other)) return true;
    for (const later of node.successors) ahead.add(later);
    for (const earlier of other.predecessors.keys()) behind.add(earlier);
  }
  return false;
}

/** Both are live nodes of one definition. */
export function connect(from: Node, to: Node, edge: EdgeType): void {
  const known = to.predecessors.get(from);
  if (known === edge) return;
  if (known) throw invalidState(`The nodes are connected already, by an edge of type '${known}'`);
  if (leadsTo(to, from))
    throw invalidState('The edge would close a cycle, which a graph cannot have');
  if (edge !== 'completion' && !(runsKernel(from) && runsKernel(to))) {
    throw invalidState(`An edge of type '${edge}' can only join two kernels`);
  }
  const { context, handle } = to.definition;
  context.run(() =>
    cuGraphAddDependencies(handle, [lastHandle(from)], to.handles.slice(0, 1), [edgeData[edge]]),
  );
  to.link(from, edge);
}

export function disconnect(from: Node, to: Node): void {
  const edge = to.predecessors.get(from);
  if (!edge) throw invalidState('There is no edge from the first node to the second');
  const { context, handle } = to.definition;
  context.run(() =>
    cuGraphRemoveDependencies(handle, [lastHandle(from)], to.handles.slice(0, 1), [edgeData[edge]]),
  );
  to.unlink(from);
}
