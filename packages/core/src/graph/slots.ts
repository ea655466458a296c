// The nodes of an instance, as they were when it was made and as updates have left them.
import type { ArgumentPatch } from './argument-patch.js';
import type { Definition } from './definition.js';
import type { EdgeType } from './edges.js';
import { mismatch } from './mismatch.js';
import type { Node } from './node.js';
import type { Work } from './work.js';

export interface Slot {
  /** The node that it was made from, by which the driver knows it. */
  readonly node: Node;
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

export function slotsOf(definition: Definition): Slot[] {
  const slots = new Map<Node, Slot>();
  for (const node of definition.nodes) {
    const { work, successors, bodies } = node;
    slots.set(node, {
      node,
      form: work,
      work,
      patch: undefined,
      isEnabled: true,
      predecessors: [],
      isLast: successors.size === 0,
      bodies: bodies.map(slotsOf),
    });
  }
  for (const [node, { predecessors }] of slots) {
    for (const [from, edge] of node.predecessors)
      predecessors.push([slots.get(from) as Slot, edge]);
  }
  return [...slots.values()];
}

export function flatten(slots: readonly Slot[]): Slot[] {
  return slots.flatMap((slot) => [slot, ...slot.bodies.flatMap(flatten)]);
}

function differs(how: string): TypeError {
  return mismatch(`The definition must have the same structure as the graph, but ${how}`);
}

/**
 * Says which node of `definition` each slot would take its values from. As in the driver, the last
 * nodes pair in the order in which they were added, and so do the predecessors of each pair.
 */
export function pair(slots: readonly Slot[], definition: Definition): [Slot, Node][] {
  if (slots.length !== definition.nodes.size) {
    throw differs(`it has ${definition.nodes.size} nodes where the graph has ${slots.length}`);
  }
  const pairs = new Map<Slot, Node>();
  const match = (ours: readonly Slot[], theirs: readonly Node[]): void => {
    if (ours.length !== theirs.length) throw differs('its edges differ');
    ours.forEach((slot, i) => {
      const node = theirs[i] as Node;
      if ((pairs.get(slot) ?? node) !== node) throw differs('its edges differ');
      pairs.set(slot, node);
    });
  };
  match(
    slots.filter(({ isLast }) => isLast),
    [...definition.nodes].filter(({ successors }) => successors.size === 0),
  );
  const inBodies: [Slot, Node][][] = [];
  for (const [slot, node] of pairs) {
    const [was, is] = [slot.form.type, node.work.type];
    if (was !== is) throw differs(`it has a node of type '${is}' in place of one of type '${was}'`);
    const edges = slot.predecessors.map(([, edge]) => edge);
    if (edges.join() !== [...node.predecessors.values()].join()) throw differs('its edges differ');
    match(
      slot.predecessors.map(([from]) => from),
      [...node.predecessors.keys()],
    );
    if (slot.bodies.length !== node.bodies.length) throw differs('a node has other bodies');
    slot.bodies.forEach((body, i) => inBodies.push(pair(body, node.bodies[i] as Definition)));
  }
  return [...pairs, ...inBodies.flat()];
}
