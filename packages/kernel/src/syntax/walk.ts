import type { AnyNode, Node } from 'acorn';

/** A node, and the way to it from the root. */
export interface Path {
  readonly node: AnyNode;
  readonly parent: Path | undefined;
}

export function forEachChild(node: Node, visit: (child: AnyNode) => void): void {
  for (const key in node) {
    const value: unknown = node[key as keyof Node];
    if (typeof value !== 'object' || value === null) continue;
    if ('type' in value) visit(value as AnyNode);
    else if (Array.isArray(value)) for (const each of value) if (each) visit(each as AnyNode);
  }
}

/** The first node, from the top, that passes the test. */
export function findIn(node: Node, test: (node: AnyNode) => boolean): AnyNode | undefined {
  let found = test(node as AnyNode) ? (node as AnyNode) : undefined;
  forEachChild(node, (child) => (found ??= findIn(child, test)));
  return found;
}
