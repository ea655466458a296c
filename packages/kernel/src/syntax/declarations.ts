// Which names each scope declares, and how often each is assigned afterwards.
import type { AnyNode, Function as FunctionNode, Node, Pattern } from 'acorn';

export interface Declaration {
  readonly kind: 'const' | 'let' | 'var' | 'parameter';
  /** The assignments in the text. An initializer counts only for a `var`. */
  writes: number;
  /** A `var` has the same name as this parameter. */
  isRedeclared?: boolean;
}

/** By the function, block, loop or switch that is the scope. */
export type Declarations = ReadonlyMap<Node, ReadonlyMap<string, Declaration>>;

interface Scope {
  readonly names: Map<string, Declaration>;
  readonly parent: Scope | undefined;
  readonly isFunction: boolean;
}

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'ObjectPattern':
      return pattern.properties.flatMap((each) => namesIn('value' in each ? each.value : each));
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    case 'RestElement':
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

function forEachChild(node: Node, visit: (child: AnyNode) => void): void {
  for (const value of Object.values(node) as unknown[]) {
    if (typeof value !== 'object' || value === null) continue;
    if ('type' in value) visit(value as AnyNode);
    else if (Array.isArray(value)) for (const each of value) if (each) visit(each as AnyNode);
  }
}

export function declarationsIn(root: FunctionNode): Declarations {
  const all = new Map<Node, Map<string, Declaration>>();
  const writes: [Scope, string][] = [];

  function declare(scope: Scope, pattern: Pattern | null, kind: Declaration['kind']): void {
    if (kind === 'var' && !scope.isFunction) return declare(scope.parent as Scope, pattern, kind);
    for (const name of namesIn(pattern)) {
      const earlier = scope.names.get(name);
      if (earlier) writes.push([scope, name]);
      else scope.names.set(name, { kind, writes: 0 });
      if (earlier?.kind === 'parameter') earlier.isRedeclared = true;
    }
  }

  function write(scope: Scope, target: AnyNode): void {
    for (const name of namesIn(target as Pattern)) writes.push([scope, name]);
  }

  function visit(node: AnyNode, outer: Scope): void {
    const isFunction = 'params' in node;
    let scope = outer;
    if (isFunction || /^(Block|For|ForOf|Switch)Statement$/.test(node.type)) {
      scope = { names: new Map(), parent: outer, isFunction };
      all.set(node, scope.names);
    }
    if (isFunction) for (const each of node.params) declare(scope, each, 'parameter');
    if (node.type === 'FunctionDeclaration') declare(outer, node.id, 'let');
    if (node.type === 'AssignmentExpression') write(scope, node.left);
    if (node.type === 'UpdateExpression') write(scope, node.argument);
    if (node.type === 'ForOfStatement') write(scope, node.left);
    if (node.type === 'VariableDeclaration') {
      const kind = node.kind === 'var' || node.kind === 'let' ? node.kind : 'const';
      for (const { id, init } of node.declarations) {
        declare(scope, id, kind);
        if (kind === 'var' && init) write(scope, id);
      }
    }
    const subject = node.type === 'SwitchStatement' && node.discriminant;
    forEachChild(node, (child) => visit(child, child === subject ? outer : scope));
  }

  visit(root as AnyNode, { names: new Map(), parent: undefined, isFunction: true });
  for (const [start, name] of writes) {
    let scope: Scope | undefined = start;
    while (scope && !scope.names.has(name)) scope = scope.parent;
    const declaration = scope?.names.get(name);
    if (declaration) declaration.writes++;
  }
  return all;
}

/** Whether a function is made among its parameters. */
export function hasFunctionInHead({ params }: FunctionNode): boolean {
  let isFound = false;
  const visit = (node: AnyNode): void => {
    if ('params' in node) isFound = true;
    else forEachChild(node, visit);
  };
  params.forEach(visit);
  return isFound;
}

/** Whether the function's only `return` is its last statement. */
export function returnsAtEnd({ body }: FunctionNode): boolean {
  if (body.type !== 'BlockStatement') return true;
  const last = body.body.findLast(({ type }) => type !== 'FunctionDeclaration');
  let isOnly = true;
  const visit = (node: AnyNode): void => {
    if (node.type === 'ReturnStatement' && node !== last) isOnly = false;
    if (!('params' in node)) forEachChild(node, visit);
  };
  visit(body);
  return isOnly;
}
