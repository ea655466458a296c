// What an expression of JavaScript can be while it is translated. Only scalars exist at run time.
import type { Function as FunctionNode } from 'acorn';
import { type Place, refuse } from '../errors.js';
import type { Constant, Expression, Step, Storage, Variable } from '../ir.js';
import type { Layout, ScalarType } from '../layout.js';
import type { Declaration } from '../syntax/declarations.js';
import type { Source } from '../syntax/parse.js';

/** An object or a tuple. A tuple's keys are its indices. */
export interface Aggregate {
  readonly kind: 'aggregate';
  readonly fields: Map<string, Value>;
  readonly isTuple: boolean;
  /** When it was made, by the builder's clock. */
  born: number;
  /**
   * A literal's fields are expressions until it is first named, when they become variables. Those of
   * a `reassigned` one are overwritten whenever the name is. `Math`, `gpu` and imports are `fixed`.
   */
  state: 'literal' | 'named' | 'reassigned' | 'fixed';
  /** What messages call it. */
  name?: string;
  /** It was copied where JavaScript would have shared it. That shows only if it is also changed. */
  isCopied?: boolean;
  changedAt?: Place;
  /** When its name was last assigned. */
  overwrittenAt?: number;
  /** No call can assign its name. */
  isKeptInCalls?: boolean;
  /** What a call of it runs. */
  readonly callable?: Value;
}

/** An array, a row of one, or a struct in memory. */
export interface Reference {
  readonly kind: 'reference';
  readonly storage: Storage;
  readonly indices: readonly Expression[];
  readonly steps: readonly Step[];
  /** Of what it refers to, once it has an index for each axis. */
  readonly layout: Layout;
  /** When the element was chosen, and then each of its `steps`, by the builder's clock. */
  times: readonly number[];
}

export interface Closure {
  readonly kind: 'closure';
  readonly node: FunctionNode;
  readonly source: Source;
  readonly scope: Scope | undefined;
}

export type Value =
  | { readonly kind: 'scalar'; readonly expression: Expression }
  | Aggregate
  | Reference
  | Closure
  | { readonly kind: 'builtin'; readonly call: (args: Value[], place: Place) => Value }
  /** For `gpu.log` and the names of dtypes. */
  | { readonly kind: 'string'; readonly text: string }
  | { readonly kind: 'dtype'; readonly layout: Layout }
  | { readonly kind: 'undefined' };

/** Holds one of several values, of which only the run tells which. */
export interface Cell {
  read(place: Place): Value;
  /** `since` is when the evaluation of `value` began. */
  write(value: Value, place: Place, since: number): void;
}

export interface Binding {
  readonly declaration: Declaration;
  /** Unset until its declaration has run. */
  content?: Value | Cell;
}

export interface Scope {
  readonly bindings: ReadonlyMap<string, Binding>;
  readonly parent: Scope | undefined;
}

export const undefinedValue: Value = { kind: 'undefined' };

export function scalar(expression: Expression): Value {
  return { kind: 'scalar', expression };
}

export function constant(value: Constant, place: Place): Expression {
  return { kind: 'constant', value, type: typeof value as ScalarType, operands: [], place };
}

export function read(variable: Variable, place: Place): Expression {
  return { kind: 'read', variable, type: variable.type, operands: [], place };
}

export function constantIn(value: Value | undefined): Constant | undefined {
  return value?.kind === 'scalar' && value.expression.kind === 'constant'
    ? value.expression.value
    : undefined;
}

export function fixedObject(name: string, fields: Iterable<[string, Value]>): Aggregate {
  const rest = { isTuple: false, born: 0, state: 'fixed', isCopied: true } as const;
  return { kind: 'aggregate', fields: new Map(fields), name, ...rest };
}

export function literal(fields: Map<string, Value>, isTuple: boolean, born: number): Aggregate {
  return { kind: 'aggregate', fields, isTuple, born, state: 'literal' };
}

export function tuple(items: readonly Value[], born: number): Aggregate {
  return literal(new Map(items.map((item, i) => [String(i), item])), true, born);
}

/** For a value whose evaluation was not timed. Only a literal is then known to have no alias. */
export function sinceMade(value: Value): number {
  return value.kind === 'aggregate' && value.state === 'literal' ? value.born - 1 : Infinity;
}

/** Whether it is an array or a row, and not yet an element. */
export function hasAxesLeft({ storage, indices }: Reference): boolean {
  return indices.length < storage.shape.length;
}

export function describe(value: Value): string {
  switch (value.kind) {
    case 'scalar':
      return `a ${value.expression.type}`;
    case 'aggregate':
      if (value.isTuple) return `a tuple of ${value.fields.size}`;
      return `an object with ${[...value.fields.keys()].join(', ') || 'no fields'}`;
    case 'reference':
      if (!hasAxesLeft(value)) return `an element of ${value.storage.name}`;
      return `${value.indices.length > 0 ? 'a row of' : 'the array'} ${value.storage.name}`;
    case 'closure':
    case 'builtin':
      return 'a function';
    case 'undefined':
      return 'undefined';
    default:
      return `a ${value.kind}`;
  }
}

export const stringProblem =
  'A kernel has no strings, except as a dtype or an argument of gpu.log. Use a number as a code.';

export function expressionOf(value: Value, place: Place): Expression {
  if (value.kind === 'scalar') return value.expression;
  if (value.kind === 'string') refuse(place, stringProblem);
  const advice =
    value.kind === 'undefined'
      ? 'Check that an argument or a return is not missing.'
      : 'Use one of the numbers that it holds or returns.';
  return refuse(
    place,
    `A number, a bigint or a boolean is needed, and this is ${describe(value)}. ${advice}`,
  );
}
