import type {
  LabeledStatement,
  Statement as StatementNode,
  SwitchCase,
  SwitchStatement,
  VariableDeclaration,
} from 'acorn';
import { refuse } from '../errors.js';
import type { Expression, Label } from '../ir.js';
import { declareName, destructure } from './assignment.js';
import { addBlock, alwaysJumps } from './blocks.js';
import { named } from './cells.js';
import { choose } from './conditions.js';
import type { Context } from './context.js';
import { closureOf } from './expressions.js';
import { type LoopNode, lowerLoop } from './loops.js';
import { binary } from './operators.js';
import { constant, expressionOf, scalar, undefinedValue, type Value } from './values.js';

const refusals: Readonly<Partial<Record<StatementNode['type'], string>>> = {
  ThrowStatement: 'A kernel cannot throw. Write a code to an array, and return.',
  TryStatement: 'A kernel has no exceptions to catch. Check with an if.',
  ForInStatement:
    'A kernel has no for…in, whose keys are strings. Write for…of, or count an index.',
  ClassDeclaration: 'A kernel has no classes. Use object literals and functions.',
};

function isLoop(node: StatementNode): node is LoopNode {
  return /^(For|ForOf|While|DoWhile)Statement$/.test(node.type);
}

function declarations(context: Context, node: VariableDeclaration): void {
  if (node.kind.endsWith('using'))
    refuse(context.at(node), 'A kernel has nothing to dispose of. Write const.');
  for (const { id, init } of node.declarations) {
    const since = context.builder.tick();
    if (init) destructure(context, id, context.value(init), 'declare', since);
    else if (id.type === 'Identifier') declareName(context, id, undefined, since);
  }
}

function branch(context: Context, test: Expression, yes: () => void, no: () => void): void {
  const asValue = (work: () => void) => (): Value => (work(), undefinedValue);
  choose(context, test, asValue(yes), asValue(no), 'effect', test.place);
}

function withBreak(context: Context, name: string, label: Label): Context {
  return context.withExits({ breaks: new Map(context.exits.breaks).set(name, label) });
}

/** A chain of ifs. A case that falls through gets its own copy of those that follow. */
function switchOn(outer: Context, node: SwitchStatement): void {
  const { builder } = outer;
  const { cases } = node;
  const subject = expressionOf(
    named(builder, outer.value(node.discriminant), 'subject'),
    outer.at(node.discriminant),
  );
  const exit = { name: 'done' };
  const statements = cases.flatMap(({ consequent }) => consequent);
  const enter = (): Context => {
    const context = withBreak(outer, '', exit).enter(node);
    context.runAll([], statements);
    return context;
  };
  const runFrom = (start: number): void => {
    const context = enter();
    for (const { consequent } of cases.slice(start)) {
      const body = builder.nest(() => context.runAll(consequent, []));
      builder.addAll(body);
      if (alwaysJumps(body)) return;
    }
  };
  /** Whether a case matches, or one of those that it falls into with nothing between. */
  const matches = (i: number, last: number): Value => {
    const { test } = cases[i] as SwitchCase;
    const place = outer.at(test ?? node);
    const isEqual = test
      ? binary('===', subject, expressionOf(enter().value(test), place), place)
      : constant(false, place);
    if (i === last) return scalar(isEqual);
    return choose(
      outer,
      isEqual,
      () => scalar(constant(true, place)),
      () => matches(i + 1, last),
      'test',
      place,
    );
  };
  const tryFrom = (i: number): void => {
    if (i === cases.length) {
      const fallback = cases.findIndex(({ test }) => !test);
      return fallback < 0 ? undefined : runFrom(fallback);
    }
    let last = i;
    while (last < cases.length - 1 && cases[last]?.consequent.length === 0) last++;
    branch(
      outer,
      expressionOf(matches(i, last), subject.place),
      () => runFrom(last),
      () => tryFrom(last + 1),
    );
  };
  addBlock(builder, exit, () => tryFrom(0));
}

function labeled(context: Context, node: LabeledStatement, labels: readonly string[]): void {
  const {
    body,
    label: { name },
  } = node;
  const label = { name };
  const inner = withBreak(context, name, label);
  addBlock(context.builder, label, () => {
    if (body.type === 'LabeledStatement') labeled(inner, body, [...labels, name]);
    else if (isLoop(body)) lowerLoop(inner, body, [...labels, name]);
    else inner.run(body);
  });
}

export function lowerStatement(context: Context, node: StatementNode): void {
  if (isLoop(node)) return lowerLoop(context, node, []);
  switch (node.type) {
    case 'EmptyStatement':
    case 'DebuggerStatement':
      return;
    case 'ExpressionStatement':
      return void context.value(node.expression, 'effect');
    case 'VariableDeclaration':
      return declarations(context, node);
    case 'FunctionDeclaration':
      return declareName(context, node.id, closureOf(context, node), 0);
    case 'BlockStatement':
      return context.enter(node).runAll(node.body);
    case 'IfStatement': {
      const { consequent, alternate } = node;
      return branch(
        context,
        context.test(node.test),
        () => context.run(consequent),
        () => {
          if (alternate) context.run(alternate);
        },
      );
    }
    case 'SwitchStatement':
      return switchOn(context, node);
    case 'LabeledStatement':
      return labeled(context, node, []);
    case 'ReturnStatement':
      return context.exits.onReturn(context, node.argument, context.at(node));
    case 'BreakStatement':
    case 'ContinueStatement': {
      const labels =
        node.type === 'BreakStatement' ? context.exits.breaks : context.exits.continues;
      return context.builder.add({
        kind: 'jump',
        label: labels.get(node.label?.name ?? '') as Label,
      });
    }
    default:
      refuse(
        context.at(node),
        refusals[node.type] ?? 'A kernel cannot use this statement. Do it outside.',
      );
  }
}
