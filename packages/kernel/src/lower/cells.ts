// Giving a value a name, and variables that are assigned more than once.
import { type Place, refuse, refuseUnassigned } from '../errors.js';
import type { Expression, Variable } from '../ir.js';
import { type Builder, markCopied, type Period } from './builder.js';
import {
  type Aggregate,
  type Cell,
  constant,
  describe,
  read,
  type Reference,
  scalar,
  sinceMade,
  undefinedValue,
  type Value,
} from './values.js';

function variableFor(name: string, { type, place }: Expression): Expression {
  return read({ name, type, isConstant: false }, place);
}

export function assignTo(
  builder: Builder,
  target: Expression,
  value: Expression,
  place: Place,
): void {
  const { variable } = target as { variable: Variable };
  if (value.type !== target.type) {
    const subject = variable.name === 'result' ? 'The result' : variable.name;
    const problem = `${subject} is a ${target.type}, and cannot also be a ${value.type}.`;
    refuse(place, `${problem} Convert with Number(), BigInt() or Boolean().`);
  }
  builder.assign(variable, value);
}

/** Gives a literal's fields variables, since they can be changed from now on. */
export function nameFields(builder: Builder, value: Aggregate, name: string): Aggregate {
  for (const [key, field] of value.fields) {
    const fieldName = `${name}_${key}`;
    if (field.kind === 'scalar') {
      const target = variableFor(fieldName, field.expression);
      assignTo(builder, target, field.expression, target.place);
      value.fields.set(key, scalar(target));
    } else if (field.kind === 'aggregate' && builder.replaced.has(key)) {
      const place = builder.replaced.get(key) as Place;
      const target = allocate(builder, field, fieldName, 'reassigned', place);
      overwrite(builder, target, field, { place, since: sinceMade(field) });
      value.fields.set(key, target);
    } else {
      value.fields.set(key, named(builder, field, fieldName));
    }
  }
  return Object.assign(value, { state: 'named', name });
}

/** What a name that is never reassigned stands for. */
export function named(builder: Builder, value: Value, name: string): Value {
  if (value.kind === 'scalar') {
    const { expression } = value;
    const isSettled =
      expression.kind === 'constant' ||
      (expression.kind === 'read' && expression.variable.isConstant);
    return isSettled ? value : scalar(builder.hold(expression, name));
  }
  if (value.kind === 'reference' && value.storage.name === '') {
    Object.assign(value.storage, { name });
  }
  if (value.kind !== 'aggregate') return builder.freezeValue(value);
  const own = value.state === 'reassigned' ? (builder.freezeValue(value) as Aggregate) : value;
  return own.state === 'literal' ? nameFields(builder, own, name) : own;
}

/** A value of the same shape, with a new variable for each scalar. */
function allocate(
  builder: Builder,
  like: Value,
  name: string,
  state: Aggregate['state'],
  place: Place,
): Value {
  builder.count(place);
  const born = builder.tick();
  if (like.kind === 'scalar') return scalar(variableFor(name, like.expression));
  if (like.kind === 'reference') {
    if (like.storage.name === '') Object.assign(like.storage, { name });
    const indices = like.indices.map((each) => variableFor(`${name}_index`, each));
    return { ...like, indices };
  }
  if (like.kind !== 'aggregate') return like;
  const fields = [...like.fields].map(
    ([key, each]) =>
      [
        key,
        allocate(
          builder,
          each,
          `${name}_${key}`,
          builder.replaced.has(key) ? 'reassigned' : state,
          place,
        ),
      ] as const,
  );
  return { kind: 'aggregate', fields: new Map(fields), isTuple: like.isTuple, born, state, name };
}

function isSamePath(a: Reference, b: Reference): boolean {
  const path = ({ steps, indices }: Reference): string =>
    JSON.stringify([indices.length, steps.map(({ member }) => member)]);
  return a.storage === b.storage && path(a) === path(b);
}

export function hasSameKeys(a: Aggregate, b: Aggregate): boolean {
  const isAlike = a.isTuple === b.isTuple && a.fields.size === b.fields.size;
  return isAlike && [...a.fields.keys()].every((key) => b.fields.has(key));
}

function refuseChoice(place: Place, target: Value, source: Value): never {
  const [first, second] = [describe(target), describe(source)];
  const problem = `This can be ${first} or ${first === second ? 'another' : second}, and a kernel has to know which.`;
  const advice =
    target.kind === 'reference'
      ? 'Use one array with another axis, and choose an index into that.'
      : 'Give each the same type and fields, or use each in its own branch of an if.';
  return refuse(place, `${problem} ${advice}`);
}

interface Overwriting {
  readonly place: Place;
  /** When the evaluation of the value began. */
  readonly since: number;
  /** The value cannot depend on the target. */
  readonly isUnread?: boolean;
  readonly isKeptInCalls?: boolean;
}

/** Copies `value` into the variables of `target`. */
export function overwrite(
  builder: Builder,
  target: Value,
  value: Value,
  { place, since, isUnread, isKeptInCalls = false }: Overwriting,
): void {
  const pairs: [Expression, Expression][] = [];
  const [now, mayBeCaptured] = [builder.tick(), builder.closureKeptAt > since];
  const { replaced } = builder;
  pairUp(target, value, {
    place,
    since,
    now,
    replaced,
    mayBeCaptured,
    isKeptInCalls,
    pairs,
    seen: new Map(),
  });
  // All are read before any is written, as in `p = { x: p.y, y: p.x }`.
  const holds = pairs.length > 1 && !isUnread;
  const values = pairs.map(([, each]) => (holds ? builder.freeze(each) : each));
  pairs.forEach(([to], i) => assignTo(builder, to, values[i] as Expression, place));
}

/** A variable of the program, or the result of a condition or of a function with several returns. */
export class VariableCell implements Cell {
  readonly #builder: Builder;
  readonly #role: 'result' | 'variable' | 'assigned once';
  /** Assigned with the value, so that the analysis can tell whether there may be none. */
  readonly #marker: Variable;
  #value: Value | undefined;
  #isAlias = false;
  /** Set for a parameter that was left out, with the innermost loop at that time. */
  #omitted: { readonly loop: Period | undefined } | undefined;

  constructor(
    builder: Builder,
    readonly name: string,
    role: 'result' | 'variable' | 'assigned once',
    readonly isWrittenInCall = false,
  ) {
    this.#builder = builder;
    this.#role = role;
    this.#marker = { name, type: 'boolean', isConstant: false };
  }

  get isEmpty(): boolean {
    return this.#value === undefined;
  }

  omit(): void {
    this.#omitted = { loop: this.#builder.loops.at(-1) };
  }

  read(place: Place): Value {
    const value = this.#value;
    // Only in another loop could an assignment that is further on have run.
    if (!value && this.#omitted && this.#omitted.loop === this.#builder.loops.at(-1))
      return undefinedValue;
    if (!value) return refuseUnassigned(this.name, place);
    if (value.kind === 'scalar') return scalar({ ...value.expression, place });
    this.#builder.addAll([
      { kind: 'assign', variable: undefined, value: read(this.#marker, place) },
    ]);
    return value;
  }

  write(value: Value, place: Place, since: number): void {
    const builder = this.#builder;
    if (value.kind !== 'scalar') builder.assign(this.#marker, constant(true, place));
    if (hasClosure(value)) builder.closureKeptAt = builder.tick();
    if (this.#isAlias) {
      if (value !== this.#value) refuseChoice(place, this.#value as Value, value);
    } else if (this.isEmpty && this.#role === 'assigned once' && value.kind === 'aggregate') {
      this.#value = named(builder, value, this.name);
      this.#isAlias = true;
      makeOld(this.#value);
    } else {
      const state = this.#role === 'result' ? 'named' : 'reassigned';
      const target = (this.#value ??= allocate(builder, value, this.name, state, place));
      const isUnread = this.#role === 'result';
      overwrite(builder, target, value, {
        place,
        since,
        isUnread,
        isKeptInCalls: !this.isWrittenInCall,
      });
    }
  }
}

/** A `for` loop's variable, as a function that has outlived its turn sees it. */
export function earlierTurnCell(name: string): Cell {
  const problem = `JavaScript has a new ${name} for each turn of the loop, and this is an earlier one.`;
  const read = (place: Place): never => refuse(place, `${problem} Pass it as an argument.`);
  return { read, write: (_, place) => read(place) };
}

/** The value and all that it holds, each once, since objects can share their parts. */
export function partsOf(value: Value): Value[] {
  const all = new Set([value]);
  for (const each of all) {
    if (each.kind === 'aggregate' && each.state !== 'fixed')
      each.fields.forEach((field) => all.add(field));
  }
  return [...all];
}

function hasClosure(value: Value): boolean {
  return partsOf(value).some(({ kind }) => kind === 'closure');
}

/** For an object that has outlived the expression that made it. */
function makeOld(value: Value): void {
  for (const each of partsOf(value)) if (each.kind === 'aggregate') each.born = 0;
}

interface Copy {
  readonly place: Place;
  readonly since: number;
  readonly now: number;
  readonly replaced: Builder['replaced'];
  /** Whether a function may still reach the objects that were named since then. */
  readonly mayBeCaptured: boolean;
  readonly isKeptInCalls: boolean;
  /** Each variable, with the value that it gets. */
  readonly pairs: [Expression, Expression][];
  /** Each object that has been copied, with its copy. */
  readonly seen: Map<Aggregate, Aggregate>;
}

function pairUp(target: Value, source: Value, copy: Copy): void {
  if (target.kind === 'scalar' && source.kind === 'scalar') {
    copy.pairs.push([target.expression, source.expression]);
  } else if (
    target.kind === 'reference' &&
    source.kind === 'reference' &&
    isSamePath(target, source)
  ) {
    target.indices.forEach((each, i) => copy.pairs.push([each, source.indices[i] as Expression]));
    target.times = target.times.map((time, i) => Math.min(time, source.times[i] ?? time));
  } else if (
    target.kind === 'aggregate' &&
    source.kind === 'aggregate' &&
    hasSameKeys(target, source)
  ) {
    // Nothing else can refer to an object that was made for this assignment.
    const isReachable =
      source.state === 'reassigned' || (source.state === 'named' && copy.mayBeCaptured);
    const isNew = source.born > copy.since && !isReachable && !copy.seen.has(source);
    if (!isNew || source.isCopied) [source, target].forEach(markCopied);
    const earlier = copy.seen.get(source);
    if (earlier) markCopied(earlier);
    copy.seen.set(source, target);
    target.overwrittenAt = copy.now;
    target.isKeptInCalls = copy.isKeptInCalls;
    for (const [key, field] of target.fields) {
      const inner = copy.replaced.has(key) ? { ...copy, isKeptInCalls: false } : copy;
      pairUp(field, source.fields.get(key) as Value, inner);
    }
  } else if (
    target !== source &&
    !(target.kind === 'string' && source.kind === 'string' && target.text === source.text)
  ) {
    refuseChoice(copy.place, target, source);
  }
}
