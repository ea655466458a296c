// The form between JavaScript and C++. It has only scalars: objects have become one variable for
// each field, and calls have been inlined.
import type { ScalarName } from '@cuda-ts/core';
import type { Place } from './errors.js';
import type { BigRange, Facts, Range } from './facts.js';
import type { Layout, ScalarType } from './layout.js';

export type Constant = number | bigint | boolean;

export interface Variable {
  readonly name: string;
  readonly type: ScalarType;
  /** It is assigned in one place, before every read. */
  readonly isConstant: boolean;
  /** Set for a parameter. */
  readonly dtype?: ScalarName;
}

/** An array, or with no axes a struct that is passed by value or returned. */
export interface Storage {
  readonly name: string;
  readonly space: 'global' | 'shared' | 'local' | 'value';
  readonly element: Layout;
  /** A global array's extents are known only at the launch. */
  readonly shape: readonly (number | undefined)[];
  readonly isConst: boolean;
}

/** The way from an element into its members. An item takes the next index. */
export type Step = { readonly parent: Layout; readonly member?: string };

/** A scalar in memory. Its indices are the first operands of the expression that has it. */
export interface Access {
  readonly storage: Storage;
  readonly steps: readonly Step[];
  readonly dtype: ScalarName;
}

/** The largest group of threads that agree on a value, or reach a statement together. */
export const Agreement = { block: 0, warp: 1, thread: 2 } as const;

/** A `multiple` of 32 that a warp agrees on, or the `lane`'s number plus such a multiple. */
export type Alignment = 'multiple' | 'lane';

/** One of CUDA's built-in values. */
export interface Input {
  readonly code: string;
  readonly range: Range;
  readonly agreement: number;
  readonly alignment?: Alignment | undefined;
}

/** What an expression does. An operator is named as in JavaScript, such as `+` or `floor`. */
export type Operation =
  | { readonly kind: 'constant'; readonly value: Constant }
  | { readonly kind: 'read'; readonly variable: Variable }
  | { readonly kind: 'input'; readonly input: Input }
  | { readonly kind: 'extent'; readonly storage: Storage; readonly axis: number }
  | { readonly kind: 'operator'; readonly name: string }
  /** An index into a tuple, checked. Out of range it gives 0. */
  | { readonly kind: 'position'; readonly name: string; readonly length: number }
  /** The first operand is a position among the others. */
  | { readonly kind: 'pick'; readonly name: string }
  | { readonly kind: 'load'; readonly access: Access }
  // The rest have effects, and so are always the whole of an assignment.
  | { readonly kind: 'store'; readonly access: Access }
  | { readonly kind: 'atomic'; readonly name: string; readonly access: Access }
  | { readonly kind: 'warp'; readonly name: string }
  | { readonly kind: 'clear'; readonly storage: Storage }
  | { readonly kind: 'barrier' | 'fence' | 'random' }
  /** There is a text on each side of each operand. */
  | { readonly kind: 'log'; readonly texts: readonly string[] };

export type Expression = Operation & {
  readonly type: ScalarType;
  readonly operands: readonly Expression[];
  readonly place: Place;
  /** Set by the analysis, in its own copy of the tree. */
  facts?: Facts;
};

export type ExpressionOf<Kind extends Operation['kind']> = Expression & { readonly kind: Kind };

export interface Label {
  readonly name: string;
}

export interface Assignment {
  readonly kind: 'assign';
  /** Without one, the value is only evaluated. */
  readonly variable: Variable | undefined;
  readonly value: Expression;
}

export interface Loop {
  readonly kind: 'loop';
  readonly test: Expression | undefined;
  readonly body: readonly Statement[];
  readonly update: readonly Statement[];
  /** Where `continue` and `break` go. */
  readonly next: Label;
  readonly exit: Label;
}

export type Statement =
  | Assignment
  | Loop
  | {
      readonly kind: 'if';
      readonly test: Expression;
      readonly yes: readonly Statement[];
      readonly no: readonly Statement[];
    }
  | { readonly kind: 'block'; readonly label: Label; readonly body: readonly Statement[] }
  /** To the end of a block or a loop that it is in. */
  | { readonly kind: 'jump'; readonly label: Label };

/** A whole kernel or function. */
export interface Routine {
  readonly parameters: readonly (Variable | Storage)[];
  /** Its shared and local arrays. */
  readonly arrays: readonly Storage[];
  readonly body: readonly Statement[];
  /** Where `return` goes. */
  readonly end: Label;
}

export const rangeOf = (expression: Expression): Range => expression.facts as Range;
export const bigRangeOf = (expression: Expression): BigRange => expression.facts as BigRange;

/** For an expression whose kind fixes how many operands it has. */
export function operandsOf(expression: Expression): [Expression, Expression, Expression] {
  return expression.operands as [Expression, Expression, Expression];
}

export function indexCount({ storage, steps }: Access): number {
  return storage.shape.length + steps.filter(({ member }) => member === undefined).length;
}

export function hasEffect({ kind }: Expression): boolean {
  return ['store', 'atomic', 'warp', 'clear', 'barrier', 'fence', 'random', 'log'].includes(kind);
}

export function contains(expression: Expression, test: (each: Expression) => boolean): boolean {
  return test(expression) || expression.operands.some((each) => contains(each, test));
}

export function listsIn(statement: Statement): (readonly Statement[])[] {
  if (statement.kind === 'if') return [statement.yes, statement.no];
  if (statement.kind === 'loop') return [statement.body, statement.update];
  return statement.kind === 'block' ? [statement.body] : [];
}

export function expressionIn(statement: Statement): Expression | undefined {
  if (statement.kind === 'assign') return statement.value;
  return 'test' in statement ? statement.test : undefined;
}

export function forEachStatement(
  statements: readonly Statement[],
  visit: (statement: Statement) => void,
): void {
  statements.forEach((statement) => {
    visit(statement);
    if (statement.kind !== 'assign')
      listsIn(statement).forEach((list) => forEachStatement(list, visit));
  });
}

export function forEachNode(root: Expression | undefined, visit: (each: Expression) => void): void {
  if (!root) return;
  visit(root);
  const { operands } = root;
  // Most translations run before V8 has optimized this, and an iterator is then slow.
  for (let i = 0; i < operands.length; i++) forEachNode(operands[i], visit);
}

export function forEachExpression(
  statements: readonly Statement[],
  visit: (expression: Expression) => void,
): void {
  forEachStatement(statements, (statement) => forEachNode(expressionIn(statement), visit));
}

export function jumpsTo(statements: readonly Statement[], label: Label): boolean {
  return statements.some((each) =>
    each.kind === 'jump'
      ? each.label === label
      : listsIn(each).some((list) => jumpsTo(list, label)),
  );
}

/** The values that are assigned to each variable. */
export function assignmentsIn(statements: readonly Statement[]): Map<Variable, Expression[]> {
  const all = new Map<Variable, Expression[]>();
  forEachStatement(statements, (each) => {
    if (each.kind !== 'assign' || !each.variable) return;
    if (!all.get(each.variable)?.push(each.value)) all.set(each.variable, [each.value]);
  });
  return all;
}
