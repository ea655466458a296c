import type { Expression as ExpressionNode, Node, Statement as StatementNode } from 'acorn';
import type { Place } from '../errors.js';
import type { Expression, Label } from '../ir.js';
import type { Source } from '../syntax/parse.js';
import type { Builder } from './builder.js';
import { earlierTurnCell, VariableCell } from './cells.js';
import type { Memory } from './memory.js';
import { toBoolean } from './operators.js';
import {
  type Binding,
  type Closure,
  constant,
  expressionOf,
  type Scope,
  undefinedValue,
  type Value,
} from './values.js';

/** What becomes of an expression's value. Only a `value` needs one type in all of its branches. */
export type Use = 'value' | 'test' | 'effect';

/** What one translation shares. Expressions and statements contain each other, and meet here. */
export interface Translation {
  readonly builder: Builder;
  readonly memory: Memory;
  readonly globals: ReadonlyMap<string, Value>;
  /** The calls that are being inlined. */
  readonly calls: { readonly closure: Closure; readonly args: readonly Value[] }[];
  readonly expression: (context: Context, node: ExpressionNode, use: Use) => Value;
  readonly statement: (context: Context, node: StatementNode) => void;
}

/** Where statements that leave the present one go. */
export interface Exits {
  readonly onReturn: (
    context: Context,
    argument: ExpressionNode | null | undefined,
    place: Place,
  ) => void;
  /** By the label's name, which is empty for the innermost. */
  readonly breaks: ReadonlyMap<string, Label>;
  readonly continues: ReadonlyMap<string, Label>;
}

export function truthOf(value: Value, place: Place): Expression {
  if (value.kind === 'scalar' || value.kind === 'string')
    return toBoolean(expressionOf(value, place), place);
  return constant(value.kind !== 'undefined', place);
}

/** A position in a function that is being translated. */
export class Context {
  readonly builder: Builder;
  readonly memory: Memory;

  constructor(
    readonly translation: Translation,
    readonly source: Source,
    readonly scope: Scope | undefined,
    readonly exits: Exits,
  ) {
    this.builder = translation.builder;
    this.memory = translation.memory;
  }

  at(node: Node): Place {
    return this.source.placeAt(node.start);
  }

  value(node: ExpressionNode, use: Use = 'value'): Value {
    this.builder.count(this.at(node));
    return this.translation.expression(this, node, use);
  }

  test(node: ExpressionNode): Expression {
    return truthOf(this.value(node, 'test'), this.at(node));
  }

  run(node: StatementNode): void {
    this.builder.count(this.at(node));
    this.translation.statement(this, node);
  }

  /** Runs the statements of a scope that has been entered, whose functions exist from the start. */
  runAll(nodes: readonly StatementNode[], all = nodes): void {
    for (const node of all) if (node.type === 'FunctionDeclaration') this.run(node);
    for (const node of nodes) if (node.type !== 'FunctionDeclaration') this.run(node);
  }

  find(name: string): Binding | undefined {
    for (let { scope } = this; scope; scope = scope.parent) {
      const binding = scope.bindings.get(name);
      if (binding) return binding;
    }
    return undefined;
  }

  /** The context inside a function, a block, a loop or a switch. */
  enter(node: Node): Context {
    const bindings = new Map<string, Binding>();
    for (const [name, declaration] of this.source.declarations.get(node) ?? []) {
      const role = declaration.writes === 1 ? 'assigned once' : 'variable';
      const content =
        declaration.kind === 'var' &&
        (declaration.isSettled || declaration.writes === 0
          ? undefinedValue
          : new VariableCell(this.builder, name, role, declaration.isWrittenInCall));
      bindings.set(name, content ? { declaration, content } : { declaration });
    }
    return new Context(this.translation, this.source, { bindings, parent: this.scope }, this.exits);
  }

  /**
   * A `for` loop copies its variables for each turn. Here all turns have one, and so a function that
   * was made in this context can no longer use them.
   */
  nextTurn(): Context {
    const { bindings: old, parent } = this.scope as Scope;
    const bindings = new Map([...old].map(([name, binding]) => [name, { ...binding }]));
    for (const [name, binding] of old) {
      if (binding.content instanceof VariableCell) binding.content = earlierTurnCell(name);
    }
    return new Context(this.translation, this.source, { bindings, parent }, this.exits);
  }

  withExits(exits: Partial<Exits>): Context {
    return new Context(this.translation, this.source, this.scope, { ...this.exits, ...exits });
  }
}
