// The properties of objects, tuples and arrays.
import type { Expression as ExpressionNode, PrivateIdentifier } from 'acorn';
import { type Place, refuse } from '../errors.js';

import { refuseSharedChange } from './builder.js';
import { assignTo, nameFields, overwrite } from './cells.js';
import type { Context } from './context.js';
import { isArray, lengthOf } from './memory.js';
import { toNumber } from './operators.js';
import { itemAt } from './tables.js';
import {
  type Aggregate,
  constant,
  constantIn,
  describe,
  expressionOf,
  type Reference,
  scalar,
  sinceMade,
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
    ? 'It has a length and items. Index it, as in v[0], or write a loop.'
    : 'Give it all its fields where it is made.';
  return refuse(place, `There is no ${key} in ${describe(object)}. ${advice}`);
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
  return itemAt(context.builder, object, toNumber(given, place), place);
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
  if (object.kind === 'reference') {
    if (isArray(object) && key.kind === 'string')
      refuse(place, 'Only the elements of an array can be assigned. Give an index.');
    return memory.store(partOf(context, object, key, place), value, place);
  }
  if (object.kind !== 'aggregate') return refuseHolder(object, place);
  if (object.state === 'fixed') {
    const advice =
      object.name === 'gpu'
        ? "A kernel's first parameter is gpu, and the signature's follow it."
        : 'Change a copy of it.';
    refuse(place, `${object.name} is read-only. ${advice}`);
  }
  if (object.isCopied) refuseSharedChange(place);
  const name = fixedKey(key);
  if (name === undefined) {
    refuse(
      place,
      'A tuple is written only at a constant index. Use gpu.local(dtype, length) instead.',
    );
  }
  if (object.state === 'literal') nameFields(builder, object, 'object');
  const field = object.fields.get(name) ?? refuseMissing(object, name, place);
  object.changedAt ??= place;
  if (field.kind === 'aggregate' && field.state === 'reassigned')
    return overwrite(builder, field, value, { place, since: sinceMade(value) });
  if (field.kind !== 'scalar') {
    refuse(
      place,
      `${name} is ${describe(field)}, and cannot be replaced. Assign its own fields or items, or make a new object around it.`,
    );
  }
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
