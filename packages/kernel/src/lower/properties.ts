// The properties of objects, tuples and arrays.
import type { Expression as ExpressionNode, PrivateIdentifier } from 'acorn';
import { type Place, refuse } from '../errors.js';
import type { Expression } from '../ir.js';
import { markCopied, refuseSharedChange } from './builder.js';
import { assignTo, hasSameKeys, nameFields } from './cells.js';
import type { Context } from './context.js';
import { isArray, lengthOf } from './memory.js';
import { toNumber } from './operators.js';
import {
  type Aggregate,
  constant,
  constantIn,
  describe,
  expressionOf,
  literal,
  type Reference,
  scalar,
  stringProblem,
  type Value,
} from './values.js';

export function keyOf(
  context: Context,
  node: ExpressionNode | PrivateIdentifier,
  isComputed: boolean,
): Value {
  if (node.type === 'PrivateIdentifier' || (!isComputed && node.type === 'Identifier')) {
    return { kind: 'string', text: node.name };
  }
  return context.value(node);
}

/** Undefined if only the run tells. */
export function fixedKey(key: Value): string | undefined {
  return key.kind === 'string' ? key.text : constantIn(key)?.toString();
}

function refuseMissing(object: Aggregate, key: string, place: Place): never {
  const { name, isTuple, fields, state } = object;
  if (state === 'fixed' && !isTuple) {
    return refuse(
      place,
      `A kernel has no ${name}.${key}. ${name} has ${[...fields.keys()].join(', ') || 'nothing'}.`,
    );
  }
  const advice = isTuple
    ? 'It has a length and items. Write a loop over them.'
    : 'Give it all its fields where it is made.';
  return refuse(place, `There is no ${key} in ${describe(object)}. ${advice}`);
}

/** The item at an index that only the run tells. Objects are picked field by field. */
function pick(
  context: Context,
  name: string,
  index: Expression,
  items: readonly Value[],
  place: Place,
): Value {
  const [first] = items;
  context.builder.count(place, items.length);
  if (first?.kind === 'scalar') {
    const { type } = first.expression;
    const options = items.flatMap((each) =>
      each.kind === 'scalar' && each.expression.type === type ? each.expression : [],
    );
    if (options.length === items.length) {
      return scalar({ kind: 'pick', name, type, operands: [index, ...options], place });
    }
  }
  const objects = items.filter((each) => each.kind === 'aggregate');
  if (
    first?.kind !== 'aggregate' ||
    objects.length < items.length ||
    !objects.every((each) => hasSameKeys(first, each))
  ) {
    const problem =
      'A tuple takes a varying index only if its items are numbers, or objects with the same fields.';
    return refuse(place, `${problem} Write a switch or a for…of loop.`);
  }
  objects.forEach(markCopied);
  const fields = [...first.fields.keys()].map((key) => {
    const column = objects.map((each) => each.fields.get(key) as Value);
    return [key, pick(context, name, index, column, place)] as const;
  });
  return {
    ...literal(new Map(fields), first.isTuple, context.builder.tick()),
    isCopied: true,
    name,
  };
}

function fieldOf(context: Context, object: Aggregate, key: Value, place: Place): Value {
  const name = fixedKey(key);
  if (object.isTuple && name === 'length') return scalar(constant(object.fields.size, place));
  if (name !== undefined) return object.fields.get(name) ?? refuseMissing(object, name, place);
  const given = expressionOf(key, place);
  if (!object.isTuple || given.type === 'boolean') {
    refuse(
      place,
      'Only a tuple or an array takes a varying key, which is a number. Name the field.',
    );
  }
  const index = context.builder.hold(toNumber(given, place), 'index');
  return pick(context, object.name ?? 'a tuple', index, [...object.fields.values()], place);
}

function partOf({ memory }: Context, object: Reference, key: Value, place: Place): Reference {
  if (key.kind === 'string') return memory.member(object, key.text, place);
  if (!isArray(object))
    refuse(place, `This is ${describe(object)}, which has fields and no index. Name the field.`);
  return memory.item(object, expressionOf(key, place), place);
}

function refuseHolder(object: Value, place: Place): never {
  if (object.kind === 'string') refuse(place, stringProblem);
  return refuse(
    place,
    `This is ${describe(object)}, which has no properties in a kernel. Check the signature, or use a function of Math.`,
  );
}

export function getProperty(context: Context, object: Value, key: Value, place: Place): Value {
  if (object.kind === 'aggregate') return fieldOf(context, object, key, place);
  if (object.kind !== 'reference') return refuseHolder(object, place);
  const name = isArray(object) && key.kind === 'string' ? key.text : undefined;
  if (name === 'length') return scalar(lengthOf(object, place));
  if (name === 'shape') return context.memory.shape(object, place);
  return context.memory.valueOf(partOf(context, object, key, place), place);
}

export function setProperty(
  context: Context,
  object: Value,
  key: Value,
  value: Value,
  place: Place,
): void {
  const { builder, memory } = context;
  if (object.kind === 'reference')
    return memory.store(partOf(context, object, key, place), value, place);
  if (object.kind !== 'aggregate') return refuseHolder(object, place);
  if (object.state === 'fixed') refuse(place, `${object.name} is read-only. Change a copy of it.`);
  if (object.isCopied) refuseSharedChange(place);
  const name = fixedKey(key);
  if (name === undefined) {
    refuse(
      place,
      "A tuple is written only at a constant index. Use gpu.local('float64', length) instead.",
    );
  }
  if (object.state === 'literal') nameFields(builder, object, 'object');
  const field = object.fields.get(name) ?? refuseMissing(object, name, place);
  if (field.kind !== 'scalar') {
    refuse(
      place,
      `${name} is ${describe(field)}, and cannot be replaced. Assign its own fields, or make a new object, as in p = { ...p, ${name} }.`,
    );
  }
  object.changedAt ??= place;
  assignTo(builder, field.expression, expressionOf(value, place), place);
}

/** All the properties, for a spread or a rest. */
export function entriesOf(context: Context, object: Value, place: Place): Map<string, Value> {
  const { builder, memory } = context;
  if (object.kind === 'aggregate') {
    builder.count(place, object.fields.size);
    return new Map(object.fields);
  }
  if (object.kind !== 'reference') return refuseHolder(object, place);
  const parts = memory.partsOf(object, place);
  if (!parts)
    refuse(
      place,
      `The length of ${object.storage.name} is not a constant, so it cannot be spread. Write a loop.`,
    );
  return new Map([...parts].map(([key, part]) => [key, memory.valueOf(part, place)]));
}

export function checkIterable(value: Value, place: Place): void {
  if (value.kind === 'string') refuse(place, stringProblem);
  if (value.kind === 'aggregate' ? value.isTuple : value.kind === 'reference' && isArray(value))
    return;
  refuse(place, `This is ${describe(value)}, which has no items. Give a tuple or an array.`);
}

export function itemsOf(context: Context, value: Value, place: Place): Value[] {
  checkIterable(value, place);
  return [...entriesOf(context, value, place).values()];
}
