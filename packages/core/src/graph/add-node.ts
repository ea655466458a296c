// Adding our nodes to the driver's graph, and removing them.
import {
  type CUgraph,
  cuGraphAddNode,
  cuGraphDestroyNode,
  cuGraphKernelNodeSetAttribute,
  type CUgraphNode,
  type CUgraphNodeParams,
} from '@cuda-ts/bindings/driver';
import { invalidState } from '../common/errors.js';
import { releaseOrWarn, undoOnError } from '../common/lifetime.js';
import { edgeData, runsKernel } from './edges.js';
import { followAllocation, usesOf } from './memory-edges.js';
import { type EdgeType, GraphNode, type NodeList } from './node.js';
import type { RootGraph } from './root.js';
import { nodeType, type Operation, type Work } from './work.js';

const notInBodies = ['allocate', 'free', 'record', 'wait', 'callback'];
const nothing: Operation = { params: { type: nodeType('EMPTY') } };

function destroyNodes(root: RootGraph, handles: readonly CUgraphNode[]): void {
  try {
    root.context.run(() => handles.forEach((handle) => cuGraphDestroyNode(handle)));
  } catch (cause) {
    root.fail(cause);
    throw cause;
  }
}

/** Adds them in a row, and returns the last one's outputs. `handles` tells how far it has got. */
function addOperations(
  graph: CUgraph,
  operations: readonly Operation[],
  edges: ReadonlyMap<GraphNode, EdgeType>,
  handles: CUgraphNode[],
): CUgraphNodeParams {
  let outputs: CUgraphNodeParams | undefined;
  let after = Array.from(edges.keys(), ({ driverNodes }) => driverNodes.at(-1) as CUgraphNode);
  const types = [...edges.values()];
  let data = types.every((edge) => edge === 'completion')
    ? null
    : types.map((edge) => edgeData[edge]);
  for (const { params, attributes = [] } of operations.length > 0 ? operations : [nothing]) {
    const { phGraphNode, nodeParams } = cuGraphAddNode(graph, after, data, params);
    handles.push(phGraphNode);
    [after, data, outputs] = [[phGraphNode], null, nodeParams];
    for (const { id = 0, value = {} } of attributes) {
      cuGraphKernelNodeSetAttribute(phGraphNode, id, value);
    }
  }
  return outputs as CUgraphNodeParams;
}

/** `onAdded` is given what the driver wrote: an allocation's address, or a node's bodies. */
export function addNode(
  list: NodeList,
  work: Work,
  after: readonly GraphNode[],
  onAdded?: (node: GraphNode, outputs: CUgraphNodeParams) => void,
): GraphNode {
  const { root, handle } = list;
  root.checkEditable(handle);
  for (const node of after) GraphNode.check('The node to follow', node, list);
  if (list.parent && notInBodies.includes(work.type)) {
    throw invalidState(`The body of a conditional node cannot have a node of type '${work.type}'`);
  }
  const edges = new Map<GraphNode, EdgeType>();
  const overlaps = runsKernel(work) && work.call?.setup.attributes.overlapsPrevious;
  for (const node of after) {
    edges.set(node, overlaps && runsKernel(node.work) ? 'programmatic' : 'completion');
  }
  for (const block of work.graphMemory) followAllocation(list, block, edges);

  const handles: CUgraphNode[] = [];
  const outputs = undoOnError(
    () => releaseOrWarn(() => destroyNodes(root, handles)),
    () => root.context.run(() => addOperations(handle, work.operations, edges, handles)),
  );
  const node = new GraphNode(work, list, handles, edges);
  for (const block of work.graphMemory) usesOf(list, block).users.add(node.outermost);
  onAdded?.(node, outputs);
  return node;
}

export function removeNode({ root }: NodeList, node: GraphNode): void {
  if (node.bodyLists.length > 0) throw invalidState('A conditional node cannot be removed');
  destroyNodes(root, node.detach());
  root.removeNeeds(node.work);
}
