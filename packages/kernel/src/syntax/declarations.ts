// Which names each scope declares, and how often each is assigned afterwards.
import type { AnyNode, Function as FunctionNode, Identifier, Node, Pattern } from 'acorn';
import { isSettled } from './settled.js';
import { findIn, forEachChild, type Path } from './walk.js';

export interface Declaration {
  readonly kind: 'const' | 'let' | 'var' | 'parameter';
  /** The assignments in the text. An initializer counts only for a `var`. */
  writes: number;
  /** For a `var` whose one assignment can count as its declaration. */
  isSettled?: boolean;
  /** A `var` has the same name as this parameter. */
  isRedeclared?: boolean;
  /** An inner function assigns it. */
  isWrittenInCall?: boolean;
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

function isKey({ node, parent }: Path): boolean {
  const holder = parent?.node;
  if (holder?.type === 'MemberExpression') return !holder.computed && holder.property === node;
  return holder?.type === 'Property' && !holder.computed && holder.value !== node;
}

function resolve(scope: Scope | undefined, name: string): Declaration | undefined {
  return scope && (scope.names.get(name) ?? resolve(scope.parent, name));
}

/** Whether it is declared in the function that `scope` is in. */
function isLocal({ names, parent, isFunction }: Scope, name: string): boolean {
  return names.has(name) || (!isFunction && isLocal(parent as Scope, name));
}

export function declarationsIn(root: FunctionNode): Declarations {
  const all = new Map<Node, Map<string, Declaration>>();
  const writes: [Scope, string][] = [];
  const mentions: [Scope, string, Path][] = [];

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

  function visit(path: Path, outer: Scope): void {
    const { node } = path;
    if (node.type === 'Identifier' && !isKey(path)) mentions.push([outer, node.name, path]);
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
        const { node: holder } = path.parent as Path;
        if (kind === 'var' && (init || ('left' in holder && holder.left === node)))
          write(scope, id);
      }
    }
    const subject = node.type === 'SwitchStatement' && node.discriminant;
    forEachChild(node, (child) =>
      visit({ node: child, parent: path }, child === subject ? outer : scope),
    );
  }

  visit(
    { node: root as AnyNode, parent: undefined },
    { names: new Map(), parent: undefined, isFunction: true },
  );
  for (const [scope, name] of writes) {
    const declaration = resolve(scope, name);
    if (!declaration) continue;
    declaration.writes++;
    declaration.isWrittenInCall ||= !isLocal(scope, name);
  }
  const paths = new Map<Declaration, Path[]>();
  for (const [scope, name, path] of mentions) {
    const declaration = resolve(scope, name);
    if (declaration?.kind !== 'var' || declaration.writes !== 1) continue;
    if (!paths.get(declaration)?.push(path)) paths.set(declaration, [path]);
  }
  for (const [declaration, each] of paths) declaration.isSettled = isSettled(each);
  return all;
}

/** Whether a function is made among its parameters. */
export function hasFunctionInHead({ params }: FunctionNode): boolean {
  return params.some((each) => findIn(each, (node) => 'params' in node));
}

/** Whether nothing can use the function's parameters once it has returned. */
export function hasNoInnerFunction(node: FunctionNode): boolean {
  return !findIn(node, (each) => each !== node && 'params' in each);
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

/** Whether the function's own text assigns to a field of that parameter. */
export function changesParameter({ params, body }: FunctionNode, position: number): boolean {
  const names = namesIn(params[position] ?? null);
  const isField = (node: AnyNode): boolean =>
    node.type === 'MemberExpression' &&
    (node.object.type === 'Identifier' ? names.includes(node.object.name) : isField(node.object));
  const isChange = (node: AnyNode): boolean =>
    node.type === 'AssignmentExpression'
      ? isField(node.left)
      : node.type === 'UpdateExpression' && isField(node.argument);
  return findIn(body, isChange) !== undefined;
}

/** The `b` of each `a.b = …` in it. */
export function assignedFields(root: FunctionNode): Identifier[] {
  const fields: Identifier[] = [];
  const visit = (node: AnyNode): void => {
    const target =
      node.type === 'AssignmentExpression' && node.operator === '=' ? node.left : undefined;
    if (target?.type === 'MemberExpression' && !target.computed)
      fields.push(target.property as Identifier);
    forEachChild(node, visit);
  };
  visit(root as AnyNode);
  return fields;
}
