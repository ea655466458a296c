import type {
  ArrayExpression,
  Expression as ExpressionNode,
  Function as FunctionNode,
  Literal,
  MemberExpression,
  ObjectExpression,
  TemplateLiteral,
  UnaryExpression,
  BinaryExpression,
} from 'acorn';
import { refuse } from '../errors.js';
import { isCoverageCounter, isModuleObject } from '../syntax/injected.js';
import { comparedWithNull } from '../syntax/rewritten.js';
import { assignment, readName, refuseCaptured, update } from './assignment.js';
import { call, listOf } from './calls.js';
import { choose, logical } from './conditions.js';
import type { Context, Use } from './context.js';
import { binary, not, numberOperand, unary } from './operators.js';
import { entriesOf, fixedKey, getProperty, keyOf } from './properties.js';
import {
  type Binding,
  type Closure,
  constant,
  expressionOf,
  literal,
  scalar,
  stringProblem,
  tuple,
  undefinedValue,
  type Value,
} from './values.js';

const refusals: Readonly<Partial<Record<ExpressionNode['type'], string>>> = {
  NewExpression:
    'A kernel cannot allocate. Use an object literal, gpu.local(dtype, length) or gpu.shared(dtype, length).',
  ThisExpression: 'A kernel has no this. Pass the object as an argument.',
  ClassExpression: 'A kernel has no classes. Use object literals and functions.',
  TaggedTemplateExpression: stringProblem,
};

export function closureOf(context: Context, node: FunctionNode): Closure {
  const { source, scope } = context;
  if (!node.id || node.type !== 'FunctionExpression')
    return { kind: 'closure', node, source, scope };
  const own: Binding = { declaration: { kind: 'const', writes: 0 } };
  const bindings = new Map([[node.id.name, own]]);
  return (own.content = { kind: 'closure', node, source, scope: { bindings, parent: scope } });
}

function primitive(context: Context, node: Literal): Value {
  const [{ value }, place] = [node, context.at(node)];
  if (typeof value === 'string') return { kind: 'string', text: value };
  if (value === null) refuse(place, 'A kernel has no null. Use a number such as -1 or NaN.');
  if (value === undefined || value instanceof RegExp) refuse(place, stringProblem);
  return scalar(constant(value, place));
}

function template(context: Context, node: TemplateLiteral): Value {
  if (node.expressions.length === 0)
    return { kind: 'string', text: node.quasis[0]?.value.cooked ?? '' };
  return refuse(
    context.at(node),
    "A kernel cannot build a string. Give gpu.log the parts, as in gpu.log('i is', i).",
  );
}

function array(context: Context, node: ArrayExpression): Value {
  const elements = node.elements.filter((each) => each !== null);
  if (elements.length < node.elements.length)
    refuse(context.at(node), 'A tuple cannot have holes. Write each item.');
  const born = context.builder.tick();
  return tuple(listOf(context, elements), born);
}

function object(context: Context, node: ObjectExpression): Value {
  const born = context.builder.tick();
  const keys: string[] = [];
  const steps = node.properties.map((property) => (): Value | Value[] => {
    const place = context.at(property);
    if (property.type === 'SpreadElement') {
      const entries = entriesOf(context, context.value(property.argument), place);
      for (const key of entries.keys()) keys.push(key);
      return [...entries.values()];
    }
    const key = fixedKey(keyOf(context, property.key, property.computed));
    if (key === undefined || key === '__proto__' || property.kind !== 'init') {
      refuse(place, 'An object has only plain fields with fixed names. Write name: value.');
    }
    keys.push(key);
    return context.value(property.value);
  });
  const values = context.builder.inOrder(steps);
  return literal(new Map(keys.map((key, i) => [key, values[i] as Value])), false, born);
}

function member(context: Context, node: MemberExpression): Value {
  const { object: holder, property, computed } = node;
  const place = context.at(computed ? node : property);
  if (
    holder.type === 'Identifier' &&
    isModuleObject(holder.name) &&
    !context.find(holder.name) &&
    property.type === 'Identifier'
  ) {
    refuseCaptured(property.name, place);
  }
  const [value, key] = context.builder.inOrder([
    () => context.value(holder as ExpressionNode),
    () => keyOf(context, property, computed),
  ]) as [Value, Value];
  if (node.optional && !computed && value.kind === 'undefined') return value;
  return getProperty(context, value, key, place);
}

function prefix(context: Context, node: UnaryExpression): Value {
  const [{ operator, argument }, place] = [node, context.at(node)];
  if (operator === '!') return scalar(not(context.test(argument), place));
  if (operator === 'typeof' || operator === 'delete') {
    refuse(
      place,
      `A kernel has no ${operator}, since its types and fields are fixed. Pass a flag instead.`,
    );
  }
  const value = context.value(argument, operator === 'void' ? 'effect' : 'value');
  if (operator === 'void') return undefinedValue;
  const operand = expressionOf(value, context.at(argument));
  return scalar(operator === '+' ? numberOperand(operand, place) : unary(operator, operand, place));
}

function infix(context: Context, node: BinaryExpression): Value {
  const { left, right, operator } = node;
  const compared = comparedWithNull(node);
  if (compared) {
    const value = context.value(compared);
    context.builder.require(value);
    const isEqual = operator.length === 2 && value.kind === 'undefined';
    return scalar(constant(isEqual === operator.startsWith('='), context.at(node)));
  }
  const [a, b] = context.builder.inOrder([
    () => context.value(left as ExpressionNode),
    () => context.value(right),
  ]) as [Value, Value];
  const place = context.at(node);
  if (/^[=!]=/.test(operator) && a.kind === 'string' && b.kind === 'string') {
    return scalar(constant((a.text === b.text) === operator.startsWith('='), place));
  }
  // This is how code tests for an optional argument.
  if (/^[=!]=/.test(operator) && (a.kind === 'undefined' || b.kind === 'undefined')) {
    for (const each of [a, b]) context.builder.require(each);
    return scalar(constant((a.kind === b.kind) === operator.startsWith('='), place));
  }
  return scalar(
    binary(operator, expressionOf(a, place), expressionOf(b, context.at(right)), place),
  );
}

export function lowerExpression(context: Context, node: ExpressionNode, use: Use): Value {
  switch (node.type) {
    case 'Identifier':
      return readName(context, node);
    case 'Literal':
      return primitive(context, node);
    case 'TemplateLiteral':
      return template(context, node);
    case 'ArrayExpression':
      return array(context, node);
    case 'ObjectExpression':
      return object(context, node);
    case 'FunctionExpression':
    case 'ArrowFunctionExpression':
      return closureOf(context, node);
    case 'MemberExpression':
      return member(context, node);
    case 'ChainExpression':
      return context.value(node.expression, use);
    case 'CallExpression':
      return call(context, node, use);
    case 'UnaryExpression':
      return prefix(context, node);
    case 'BinaryExpression':
      return infix(context, node);
    case 'LogicalExpression':
      return logical(context, node, use);
    case 'ConditionalExpression': {
      const [yes, no] = [
        (): Value => context.value(node.consequent, use),
        (): Value => context.value(node.alternate, use),
      ];
      return choose(context, context.test(node.test), yes, no, use, context.at(node));
    }
    case 'AssignmentExpression':
      return assignment(context, node, use);
    case 'UpdateExpression':
      return isCoverageCounter(node, (name) => !context.find(name))
        ? undefinedValue
        : update(context, node, use);
    case 'SequenceExpression':
      for (const each of node.expressions.slice(0, -1)) context.value(each, 'effect');
      return context.value(node.expressions.at(-1) as ExpressionNode, use);
    default:
      return refuse(
        context.at(node),
        refusals[node.type] ?? 'A kernel cannot use this. Do it outside, and pass the result in.',
      );
  }
}
