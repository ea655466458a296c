import type { Node } from './node.js';

function eventOf({ work: { type, parameters } }: Node): object | undefined {
  return type === 'record' ? (parameters as { event: object }).event : undefined;
}

/** The nodes of a definition that record each event, in the order in which they were added. */
export class Recordings {
  readonly #nodes = new WeakMap<object, Node[]>();

  last(event: object): Node | undefined {
    return this.#nodes.get(event)?.at(-1);
  }

  add(node: Node): void {
    const event = eventOf(node);
    if (!event) return;
    const nodes = this.#nodes.get(event) ?? [];
    nodes.splice(nodes.findLastIndex(({ serial }) => serial < node.serial) + 1, 0, node);
    this.#nodes.set(event, nodes);
  }

  remove(node: Node): void {
    const event = eventOf(node);
    const nodes = event && this.#nodes.get(event);
    nodes?.splice(nodes.lastIndexOf(node), 1);
  }
}
