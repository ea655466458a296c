// Turns the operations of one node of ours into nodes of the driver's.
import {
  type CUgraph,
  cuGraphAddNode,
  cuGraphKernelNodeSetAttribute,
  type CUgraphNode,
  type CUgraphNodeParams,
} from '@cuda-ts/bindings/driver';
import { edgeData, type EdgeType, lastHandle } from './edges.js';
import type { Node } from './node.js';
import { nodeType, type Operation } from './work.js';

const nothing: Operation = { params: { type: nodeType('EMPTY') } };

/** Adds them in a row, and returns the last one's outputs. After a failure, `handles` tells how far it got. */
export function addOperations(
  graph: CUgraph,
  operations: readonly Operation[],
  edges: ReadonlyMap<Node, EdgeType>,
  handles: CUgraphNode[],
): CUgraphNodeParams {
  let outputs: CUgraphNodeParams | undefined;
  let after = Array.from(edges.keys(), lastHandle);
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

/** Sets the values of the driver's nodes: all of them, or after a failure none. */
export function rewrite(
  handles: readonly CUgraphNode[],
  before: readonly Operation[],
  after: readonly Operation[],
  set: (handle: CUgraphNode, params: CUgraphNodeParams.Init) => void,
): void {
  let done = 0;
  try {
    for (const { params } of after) {
      set(handles[done] as CUgraphNode, params);
      done++;
    }
  } catch (error) {
    before.slice(0, done).forEach(({ params }, i) => set(handles[i] as CUgraphNode, params));
    throw error;
  }
}
