// Reading a tuple at an index that only the run tells.
import { type Place, refuse } from '../errors.js';
import { type Expression, operandsOf } from '../ir.js';
import { type Builder, markCopied } from './builder.js';
import { hasSameKeys, partsOf } from './cells.js';
import { binary } from './operators.js';
import { type Aggregate, constant, literal, scalar, type Value } from './values.js';

/** `t[i][j]` is an item of one long table, where it would otherwise choose among a table for each `j`. */
function pickScalar(
  position: Expression,
  options: readonly Expression[],
  name: string,
): Expression {
  const [first] = options as [Expression];
  const { type, place } = first;
  const [inner] = operandsOf(first);
  const length = first.operands.length - 1;
  const isRow = (each: Expression): boolean =>
    each.kind === 'pick' && each.operands[0] === inner && each.operands.length === length + 1;
  if (!options.every(isRow))
    return { kind: 'pick', name, type, operands: [position, ...options], place };
  const flat = binary('+', binary('*', position, constant(length, place), place), inner, place);
  return {
    kind: 'pick',
    name,
    type,
    operands: [flat, ...options.flatMap(({ operands }) => operands.slice(1))],
    place,
  };
}

interface Choice {
  readonly builder: Builder;
  readonly name: string;
  readonly position: Expression;
  readonly state: Aggregate['state'];
  readonly place: Place;
}

/** Objects are picked field by field. */
function pick(choice: Choice, items: readonly Value[]): Value {
  const { builder, name, position, state, place } = choice;
  const [first] = items;
  builder.count(place, items.length);
  const options = items.flatMap((each) => (each.kind === 'scalar' ? each.expression : []));
  if (
    first &&
    options.length === items.length &&
    options.every(({ type }) => type === options[0]?.type)
  ) {
    return scalar(pickScalar(position, options, name));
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
    return [key, pick(choice, column)] as const;
  });
  return {
    ...literal(new Map(fields), first.isTuple, builder.tick()),
    isCopied: true,
    name,
    state,
  };
}

export function itemAt(builder: Builder, tuple: Aggregate, index: Expression, place: Place): Value {
  const { name = 'a tuple', fields } = tuple;
  const operands = [builder.hold(index, 'index')];
  const position = builder.hold(
    { kind: 'position', name, length: fields.size, type: 'number', operands, place },
    'position',
  );
  // Objects that are picked from cannot be changed afterwards, so the result needs no variables.
  const isSettled = partsOf(tuple).every(
    (each) => each.kind !== 'aggregate' || each.state === 'named' || each.state === 'fixed',
  );
  return pick({ builder, name, position, state: isSettled ? 'fixed' : 'literal', place }, [
    ...fields.values(),
  ]);
}
