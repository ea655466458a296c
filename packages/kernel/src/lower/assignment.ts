// Names, destructuring, and the operators that assign.
import type {
  ArrayPattern,
  AssignmentExpression,
  Expression as ExpressionNode,
  Identifier,
  MemberExpression,
  ObjectPattern,
  Pattern,
  UpdateExpression,
} from 'acorn';
import { type Place, refuse } from '../errors.js';
import { isSyntaxHelper } from '../syntax/rewritten.js';
import { named, VariableCell } from './cells.js';
import { choose } from './conditions.js';
import { type Context, truthOf, type Use } from './context.js';
import { binary, toNumber } from './operators.js';
import {
  checkIterable,
  entriesOf,
  fixedKey,
  getProperty,
  itemsOf,
  keyOf,
  setProperty,
} from './properties.js';
import {
  constant,
  expressionOf,
  literal,
  scalar,
  tuple,
  undefinedValue,
  type Value,
} from './values.js';

const capturedAdvice: Readonly<Record<string, string>> = {
  console: 'Write gpu.log(…).',
  Array: 'Write a tuple, or gpu.local(dtype, length).',
  Atomics: 'Write gpu.atomic.',
  parseInt: 'Write Math.trunc(x).',
  __syncthreads: 'Write gpu.syncThreads().',
  ...Object.fromEntries(
    ['threadIdx', 'blockIdx', 'blockDim', 'gridDim'].map((name) => [name, `Write gpu.${name}.`]),
  ),
  Object: 'Write { ...a }, and build for ES2018 or later, where tsc leaves that as it is.',
  arguments: 'Use a rest parameter.',
};

export function refuseCaptured(name: string, place: Place): never {
  if (isSyntaxHelper(name))
    refuse(
      place,
      `A build tool has put ${name} here for an old target. Set it to ES2018 or later.`,
    );
  const advice = Object.hasOwn(capturedAdvice, name)
    ? capturedAdvice[name]
    : `Make it a parameter, declare it inside, or give { imports: { ${name} } } and write gpu.imports.${name}.`;
  return refuse(
    place,
    `${name} is declared outside the function, and a kernel cannot capture it. ${advice}`,
  );
}

function refuseEarlyUse(name: string, place: Place): never {
  return refuse(place, `${name} is used before its declaration has run. Declare it earlier.`);
}

export function readName(context: Context, node: Identifier): Value {
  const [{ name }, place] = [node, context.at(node)];
  const binding = context.find(name);
  if (!binding) return context.translation.globals.get(name) ?? refuseCaptured(name, place);
  const content = binding.content ?? refuseEarlyUse(name, place);
  return 'kind' in content ? content : content.read(place);
}

/** Runs a declaration. `value` is undefined for one with no initializer. */
export function declareName(
  context: Context,
  node: Identifier,
  value: Value | undefined,
  since: number,
): void {
  const [{ name }, { builder }] = [node, context];
  const binding = context.find(name) ?? refuseCaptured(name, context.at(node));
  const { writes, isSettled } = binding.declaration;
  if (value && (isSettled || (writes === 0 && !binding.content))) {
    binding.content = named(builder, value, name);
    return;
  }
  binding.content ??= new VariableCell(
    builder,
    name,
    !value && writes === 1 ? 'assigned once' : 'variable',
    binding.declaration.isWrittenInCall,
  );
  const cell = binding.content as VariableCell;
  // A minifier writes `let x = void 0` for `let x`.
  const isEmpty = value?.kind === 'undefined' && cell.isEmpty;
  if (value && !isEmpty) cell.write(value, context.at(node), since);
  if (isEmpty && binding.declaration.kind === 'parameter') cell.omit();
}

function assignName(context: Context, node: Identifier, value: Value, since: number): void {
  const [{ name }, place] = [node, context.at(node)];
  const { declaration, content } = context.find(name) ?? refuseCaptured(name, place);
  if (declaration.isSettled) return declareName(context, node, value, since);
  if (!content) refuseEarlyUse(name, place);
  if (declaration.kind === 'const' || 'kind' in content)
    refuse(place, `${name} is a constant. Declare it with let.`);
  content.write(value, place, since);
}

/** Something that can be assigned, whose object and key have been evaluated. */
interface Target {
  get(): Value;
  /** Evaluates the value and assigns it. If it `isUsed`, the result is safe from the assignment. */
  set(evaluate: () => Value, isUsed: boolean): Value;
}

function propertyTarget(context: Context, node: MemberExpression): Target {
  const { builder } = context;
  const place = context.at(node);
  let [object, key] = builder.inOrder([
    () => context.value(node.object as ExpressionNode),
    () => keyOf(context, node.property, node.computed),
  ]) as [Value, Value];
  return {
    get: () => getProperty(context, object, key, place),
    set(evaluate, isUsed) {
      const both = builder.before(tuple([object, key], 0), evaluate);
      [object, key] = itemsOf(context, both[0], place) as [Value, Value];
      const value = isUsed ? builder.freezeValue(both[1]) : both[1];
      setProperty(context, object, key, value, place);
      return value;
    },
  };
}

function targetOf(context: Context, node: Pattern | ExpressionNode): Target {
  if (node.type === 'MemberExpression') return propertyTarget(context, node);
  const name = node as Identifier;
  return {
    get: () => readName(context, name),
    set(evaluate, isUsed) {
      const since = context.builder.tick();
      assignName(context, name, evaluate(), since);
      return isUsed ? readName(context, name) : undefinedValue;
    },
  };
}

type Mode = 'declare' | 'assign';

function destructureArray(
  context: Context,
  { elements }: ArrayPattern,
  value: Value,
  mode: Mode,
  place: Place,
): void {
  checkIterable(value, place);
  elements.forEach((element, i) => {
    if (element?.type === 'RestElement') {
      const rest = tuple(itemsOf(context, value, place).slice(i), context.builder.tick());
      destructure(context, element.argument, rest, mode);
    } else if (element) {
      const isMissing = value.kind === 'aggregate' && i >= value.fields.size;
      const item = isMissing
        ? undefinedValue
        : getProperty(context, value, scalar(constant(i, place)), context.at(element));
      destructure(context, element, item, mode);
    }
  });
}

function destructureObject(
  context: Context,
  { properties }: ObjectPattern,
  value: Value,
  mode: Mode,
  place: Place,
): void {
  const taken = new Set<string | undefined>();
  for (const property of properties) {
    if (property.type === 'RestElement') {
      const rest = [...entriesOf(context, value, place)].filter(([key]) => !taken.has(key));
      destructure(
        context,
        property.argument,
        literal(new Map(rest), false, context.builder.tick()),
        mode,
      );
      continue;
    }
    const key = keyOf(context, property.key, property.computed);
    const name = fixedKey(key);
    taken.add(name);
    const isMissing =
      value.kind === 'aggregate' && !value.isTuple && name !== undefined && !value.fields.has(name);
    const takesDefault = isMissing && property.value.type === 'AssignmentPattern';
    const field = takesDefault
      ? undefinedValue
      : getProperty(context, value, key, context.at(property));
    destructure(context, property.value, field, mode);
  }
}

/** What a pattern takes apart. One of plain names cannot reassign it, and so needs no copy. */
function settled(context: Context, pattern: ArrayPattern | ObjectPattern, value: Value): Value {
  const parts =
    pattern.type === 'ArrayPattern'
      ? pattern.elements
      : pattern.properties.map((each) => ('value' in each && !each.computed ? each.value : each));
  const isPlain = parts.every((each) => !each || each.type === 'Identifier');
  const isKept = isPlain && value.kind === 'aggregate' && value.state === 'reassigned';
  return isKept ? value : context.builder.freezeValue(value);
}

/** `since` is when the evaluation of `value` began. By default, any object in it may have an alias. */
export function destructure(
  context: Context,
  pattern: Pattern,
  value: Value,
  mode: Mode,
  since = Infinity,
): void {
  const place = context.at(pattern);
  switch (pattern.type) {
    case 'AssignmentPattern': {
      const given = value.kind === 'undefined' ? context.value(pattern.right) : value;
      return destructure(context, pattern.left, given, mode, since);
    }
    case 'ArrayPattern':
      return destructureArray(context, pattern, settled(context, pattern, value), mode, place);
    case 'ObjectPattern':
      return destructureObject(context, pattern, settled(context, pattern, value), mode, place);
    case 'Identifier':
      return (mode === 'declare' ? declareName : assignName)(context, pattern, value, since);
    default: {
      const [kept, target] = context.builder.before(value, () => targetOf(context, pattern));
      target.set(() => kept, false);
    }
  }
}

export function assignment(context: Context, node: AssignmentExpression, use: Use): Value {
  const { builder } = context;
  const { left, right, operator } = node;
  const place = context.source.placeAt(left.start);
  const isUsed = use !== 'effect';
  if (left.type === 'ArrayPattern' || left.type === 'ObjectPattern') {
    const given = context.value(right);
    const value = isUsed ? named(builder, given, 'value') : given;
    destructure(context, left, value, 'assign');
    return value;
  }
  const target = targetOf(context, left);
  const assign = (): Value => target.set(() => context.value(right), isUsed);
  if (operator === '=') return assign();
  if (operator === '??=') {
    const old = target.get();
    builder.require(old);
    return old.kind === 'undefined' ? assign() : old;
  }
  if (operator === '&&=' || operator === '||=') {
    const old = builder.freezeValue(target.get());
    const branches = [assign, () => old] as const;
    const [yes, no] = operator === '&&=' ? branches : [branches[1], branches[0]];
    return choose(context, truthOf(old, place), yes, no, use, place);
  }
  return target.set(() => {
    const operands = builder.inOrder([() => target.get(), () => context.value(right)]);
    const [a, b] = operands as [Value, Value];
    return scalar(
      binary(
        operator.slice(0, -1),
        expressionOf(a, place),
        expressionOf(b, context.at(right)),
        place,
      ),
    );
  }, isUsed);
}

export function update(context: Context, node: UpdateExpression, use: Use): Value {
  const place = context.at(node);
  const target = targetOf(context, node.argument);
  const isUsed = use !== 'effect';
  const given = expressionOf(target.get(), place);
  const numeric = given.type === 'bigint' ? given : toNumber(given, place);
  const old = isUsed && !node.prefix ? context.builder.freeze(numeric, 'old') : numeric;
  const one = constant(old.type === 'bigint' ? 1n : 1, place);
  const next = binary(node.operator === '++' ? '+' : '-', old, one, place);
  const result = target.set(() => scalar(next), isUsed && node.prefix);
  return node.prefix ? result : scalar(old);
}
