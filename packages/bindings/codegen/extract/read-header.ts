import type { LibraryDescription } from '../../api/description.js';
import { builtinKinds, parseType } from '../c-type.js';
import type { Facts, FunctionFacts, TypeFacts } from '../facts.js';
import { type AstNode, children, descendant, type Header } from './clang.js';

/** Gives the value of a C constant expression. */
type Evaluate = (expression: string) => number;

function typeOf(node: AstNode): string {
  return node.type?.qualType ?? '';
}

/** A record's fields, with those of its anonymous members. */
function fieldsOf(record: AstNode): AstNode[] {
  return (record.inner ?? []).flatMap((member) => {
    if (member.kind === 'CXXRecordDecl' && !member.name) return fieldsOf(member);
    return member.kind === 'FieldDecl' && member.name ? [member] : [];
  });
}

class Declarations {
  private readonly byName = new Map<string, AstNode>();
  private readonly byId = new Map<string, AstNode>();

  constructor(nodes: AstNode[]) {
    for (const node of nodes) {
      this.byName.set(`${node.kind} ${node.name}`, node);
      this.byId.set(node.id, node);
    }
  }

  function(symbol: string): FunctionFacts {
    const node = this.named('FunctionDecl', symbol);
    return {
      symbol,
      returns: typeOf(node).replace(/ ?\(.*/, ''),
      parameters: Object.fromEntries(
        children(node, 'ParmVarDecl').map((parameter, i) => [
          parameter.name ?? `parameter${i}`,
          typeOf(parameter),
        ]),
      ),
    };
  }

  type(name: string, evaluate: Evaluate): TypeFacts {
    const typedef = this.named('TypedefDecl', name);
    const tag = descendant(typedef, 'EnumType') ?? descendant(typedef, 'RecordType');
    const definition = this.byId.get(tag?.decl?.id ?? '');
    if (descendant(typedef, 'PointerType')) {
      if (descendant(typedef, 'FunctionProtoType')) throw new Error(`${name} is a callback`);
      return { kind: 'handle' };
    }
    if (!definition) {
      return { kind: 'alias', type: typedef.type?.desugaredQualType ?? typeOf(typedef) };
    }
    const size = evaluate(`sizeof(${name})`);
    if (definition.kind === 'EnumDecl') {
      const names = children(definition, 'EnumConstantDecl').map((node) => node.name ?? '');
      return { kind: 'enum', size, values: Object.fromEntries(names.map((n) => [n, evaluate(n)])) };
    }
    const fields = fieldsOf(definition).map((field) => {
      const offset = evaluate(`__builtin_offsetof(${name}, ${field.name})`);
      return [field.name ?? '', { type: typeOf(field), offset }] as const;
    });
    const alignment = evaluate(`alignof(${name})`);
    return { kind: 'struct', size, alignment, fields: Object.fromEntries(fields) };
  }

  private named(kind: string, name: string): AstNode {
    const node = this.byName.get(`${kind} ${name}`);
    if (!node) throw new Error(`The header has no ${kind} named ${name}`);
    return node;
  }
}

/** The named types, and all that they refer to, sorted by name. */
function collectTypes(
  roots: string[],
  declarations: Declarations,
  evaluate: Evaluate,
): Record<string, TypeFacts> {
  const types = new Map<string, TypeFacts>();
  const visit = (spelling: string): void => {
    const { base } = parseType(spelling);
    if (base === 'void' || base in builtinKinds || types.has(base)) return;
    const type = declarations.type(base, evaluate);
    types.set(base, type);
    if (type.kind === 'struct') for (const field of Object.values(type.fields)) visit(field.type);
  };
  roots.forEach(visit);
  return Object.fromEntries([...types].toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** Reads the facts about the functions that a description lists. */
export function readHeader(header: Header, library: LibraryDescription, toolkit: string): Facts {
  const declarations = new Declarations(header.declarations());
  const redirects = header.redirects();
  const functions = Object.fromEntries(
    Object.keys(library.functions).map((name) => [
      name,
      declarations.function(redirects.get(name) ?? name),
    ]),
  );
  const roots = [
    ...Object.values(functions).flatMap((fn) => [fn.returns, ...Object.values(fn.parameters)]),
    ...Object.values(library.constants ?? {}),
    ...(library.enums ?? []),
  ];
  const build = (evaluate: Evaluate): Facts => ({
    toolkit,
    functions,
    types: collectTypes(roots, declarations, evaluate),
    constants: Object.fromEntries(
      Object.keys(library.constants ?? {}).map((name) => [name, evaluate(name)]),
    ),
  });

  // A dry run lists the expressions, so that clang is started once for all of them.
  const expressions: string[] = [];
  build((expression) => expressions.push(expression));
  const values = header.evaluate(expressions);
  return build((expression) => values.get(expression) ?? Number.NaN);
}
