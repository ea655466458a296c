// The nodes of an instance, as they were when it was made and as updates have left them.
import type { CUgraphNode } from '@cuda-ts/bindings/driver';
import { invalidState } from '../common/errors.js';
import type { ArgumentPatch } from './argument-patch.js';
import { mismatch } from './mismatch.js';
import type { EdgeType, GraphNode, NodeList } from './node.js';
import type { Work } from './work.js';

export interface Slot {
  /** Those of the node that it was made from, by which the driver knows it. */
  readonly driverNodes: readonly CUgraphNode[];
  /** What that node did then, which fixes the operations that the slot can have. */
  readonly form: Work;
  work: Work;
  /** If there is one, it has the arguments, and `work` has none. */
  patch: ArgumentPatch | undefined;
  /** By the user. Work with no operations is also turned off in the driver. */
  isEnabled: boolean;
  readonly predecessors: [Slot, EdgeType][];
  readonly isLast: boolean;
  readonly bodies: readonly Slot[][];
}

export function slotsOf(list: NodeList): Slot[] {
  const slots = new Map<GraphNode, Slot>();
  for (const node of list.nodes) {
    const { work, driverNodes, edgesOut, bodyLists } = node;
    slots.set(node, {
      driverNodes,
      form: work,
      work,
      patch: undefined,
      isEnabled: true,
      predecessors: [],
      isLast: edgesOut.size === 0,
      bodies: bodyLists.map(slotsOf),
    });
  }
  for (const [node, { predecessors }] of slots) {
    for (const [from, edge] of node.edgesIn) predecessors.push([slots.get(from) as Slot, edge]);
  }
  return [...slots.values()];
}

export function flatten(slots: readonly Slot[]): Slot[] {
  return slots.flatMap((slot) => [slot, ...slot.bodies.flatMap(flatten)]);
}

/** Whether a slot is to do anything. */
export function isOn({ isEnabled, work }: Pick<Slot, 'isEnabled' | 'work'>): boolean {
  return isEnabled && work.operations.length > 0;
}

export function checkPresent(slot: Slot): Slot {
  if (slot.driverNodes.length > 0) return slot;
  throw invalidState('The node has been removed from its definition, by which the driver finds it');
}

function differs(how: string): TypeError {
  return mismatch(`The definition must have the same structure as the graph, but ${how}`);
}

/**
 * Says which of the nodes each slot would take its values from. As in the driver, the last
 * nodes pair in the order in which they were added, and so do the predecessors of each pair.
 */
export function pairNodes(
  slots: readonly Slot[],
  nodes: readonly GraphNode[],
): [Slot, GraphNode][] {
  if (slots.length !== nodes.length) {
    throw differs(`it has ${nodes.length} nodes where the graph has ${slots.length}`);
  }
  const pairs = new Map<Slot, GraphNode>();
  const match = (ours: readonly Slot[], theirs: readonly GraphNode[]): void => {
    if (ours.length !== theirs.length) throw differs('its edges differ');
    ours.forEach((slot, i) => {
      const node = theirs[i] as GraphNode;
      if ((pairs.get(slot) ?? node) !== node) throw differs('its edges differ');
      pairs.set(slot, node);
    });
  };
  match(
    slots.filter(({ isLast }) => isLast),
    nodes.filter(({ edgesOut }) => edgesOut.size === 0),
  );
  const inBodies: [Slot, GraphNode][][] = [];
  for (const [slot, node] of pairs) {
    const [was, is] = [slot.form.type, node.work.type];
    if (was !== is) throw differs(`it has a node of type '${is}' in place of one of type '${was}'`);
    const edges = slot.predecessors.map(([, edge]) => edge);
    if (edges.join() !== [...node.edgesIn.values()].join()) throw differs('its edges differ');
    match(
      slot.predecessors.map(([from]) => from),
      node.predecessors,
    );
    if (slot.bodies.length !== node.bodyLists.length) throw differs('a node has other bodies');
    slot.bodies.forEach((body, i) =>
      inBodies.push(pairNodes(body, [...(node.bodyLists[i]?.nodes ?? [])])),
    );
  }
  return [...pairs, ...inBodies.flat()];
}
