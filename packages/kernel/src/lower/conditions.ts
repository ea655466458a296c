// The operators that evaluate only one side.
import type { LogicalExpression } from 'acorn';
import type { Place } from '../errors.js';
import type { Expression, Statement } from '../ir.js';
import { named, VariableCell } from './cells.js';
import { type Context, truthOf, type Use } from './context.js';
import { operator } from './operators.js';
import { constant, scalar, undefinedValue, type Value } from './values.js';

const isExactly = (expression: Expression, value: boolean): boolean =>
  expression.kind === 'constant' && expression.value === value;

function select(test: Expression, yes: Expression, no: Expression, place: Place): Expression {
  if (isExactly(no, false)) return operator('&&', 'boolean', [test, yes], place);
  if (isExactly(yes, true)) return operator('||', 'boolean', [test, no], place);
  return operator('?:', yes.type, [test, yes, no], place);
}

/** As `test ? yes() : no()`. */
export function choose(
  context: Context,
  test: Expression,
  yes: () => Value,
  no: () => Value,
  use: Use,
  place: Place,
): Value {
  if (test.kind === 'constant') return test.value ? yes() : no();
  const { builder } = context;
  const since = builder.tick();
  const [a, b] = [yes, no].map((evaluate) => {
    let value = undefinedValue;
    const statements = builder.nest(() => (value = evaluate()));
    return { value: use === 'test' ? scalar(truthOf(value, place)) : value, statements };
  }) as [Branch, Branch];
  const isPlain = a.statements.length + b.statements.length === 0;
  if (
    isPlain &&
    a.value.kind === 'scalar' &&
    b.value.kind === 'scalar' &&
    a.value.expression.type === b.value.expression.type
  ) {
    return scalar(select(test, a.value.expression, b.value.expression, place));
  }
  const result = new VariableCell(builder, 'result', 'result');
  if (use !== 'effect') {
    for (const { value, statements } of [a, b])
      builder.nest(() => result.write(value, place, since), statements);
  }
  builder.add({ kind: 'if', test, yes: a.statements, no: b.statements });
  return use === 'effect' ? undefinedValue : result.read(place);
}

interface Branch {
  readonly value: Value;
  readonly statements: Statement[];
}

export function logical(context: Context, node: LogicalExpression, use: Use): Value {
  const place = context.at(node);
  const right = (): Value => context.value(node.right, use);
  if (node.operator === '??') {
    const left = context.value(node.left);
    if (use === 'effect') context.builder.require(left);
    return left.kind === 'undefined' ? right() : left;
  }
  const isAnd = node.operator === '&&';
  const given = use === 'value' ? context.value(node.left) : scalar(context.test(node.left));
  const isBoolean = given.kind === 'scalar' && given.expression.type === 'boolean';
  const left = isBoolean ? given : named(context.builder, given, 'left');
  const kept = (): Value => (isBoolean ? scalar(constant(!isAnd, place)) : left);
  return choose(
    context,
    truthOf(left, place),
    isAnd ? right : kept,
    isAnd ? kept : right,
    use,
    place,
  );
}
