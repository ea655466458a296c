// A check between two loads makes the second wait for the first, which doubles a stencil's time. So
// a run of statements has one test of all its indices, behind which it goes unchecked.
import { withOffset } from '../analyze/offsets.js';
import {
  type Assignment,
  contains,
  type Expression,
  type Statement,
  type Variable,
} from '../ir.js';

import type { Emitter } from './emitter.js';
import {
  type Accessing,
  type Check,
  isInteger,
  type Subscript,
  subscriptsOf,
} from './subscripts.js';

export interface GuardedRun {
  /** Constants that depend on nothing in the run, such as a helper's indices. They go first. */
  readonly early: readonly Assignment[];
  readonly statements: readonly Assignment[];
  /** Those that `test` finds to be in range. */
  readonly accesses: ReadonlySet<Expression>;
  readonly test: string;
  /** Statements that report those which are not. A call among the loads would cost registers. */
  readonly reports: readonly string[];
}

const longestRun = 64;

/** A run is written twice, and threads that take different copies would not meet at these. */
function canBeRepeated(statement: Statement | undefined): statement is Assignment {
  return (
    statement?.kind === 'assign' &&
    statement.value.kind !== 'barrier' &&
    statement.value.kind !== 'warp'
  );
}

/** The accesses that are made on every path. The facts of the others hold only on their own. */
function certainAccesses(expression: Expression): Accessing[] {
  const isConditional =
    expression.kind === 'operator' && ['&&', '||', '?:'].includes(expression.name);
  const inner = expression.operands
    .slice(0, isConditional ? 1 : undefined)
    .flatMap(certainAccesses);
  return 'access' in expression ? [...inner, expression] : inner;
}

/** Of `i`, `i + 1` and `i - 1`, only the largest needs to be compared with a length. */
function testOf(emitter: Emitter, subscripts: readonly Subscript[]): string {
  const terms = new Map<string, { offset: number; text: string }>();
  const add = (key: string, offset: number, text: string): void => {
    if (offset > (terms.get(key)?.offset ?? -Infinity)) terms.set(key, { offset, text });
  };
  for (const subscript of subscripts) {
    const { lower, upper } = subscript.check as Check;
    const [base, offset] = withOffset(subscript.index);
    const { text } = emitter.code(base);
    if (lower) add(text, -offset, lower.text);
    add(`${text} ${subscript.length}`, offset, upper.text);
  }
  return Array.from(terms.values(), ({ text }) => text).join(' && ');
}

/** The run that begins with `statements[start]`, if it has several accesses to check. */
export function guardedRunAt(
  emitter: Emitter,
  statements: readonly Statement[],
  start: number,
): GuardedRun | undefined {
  const assigned = new Set<Variable | undefined>();
  const accesses = new Set<Expression>();
  const subscripts: Subscript[] = [];
  // A division of bigints reports by itself, and the test must have no effect.
  const isUnknownYet = (each: Expression): boolean =>
    each.type === 'bigint' || (each.kind === 'read' && assigned.has(each.variable));
  const isEarly = ({ variable, value }: Assignment): boolean =>
    variable?.isConstant === true &&
    !contains(value, (each) => isUnknownYet(each) || 'access' in each || each.kind === 'position');
  const early = new Set<Statement>();
  let end = start;
  for (let i = start; i < start + longestRun; i++) {
    const statement = statements[i];
    if (!canBeRepeated(statement)) break;
    const own = certainAccesses(statement.value)
      .map((access) => ({
        access,
        checked: subscriptsOf(emitter, access).filter(({ check }) => check),
      }))
      .filter(
        ({ checked }) => checked.length > 0 && checked.every(({ index }) => isInteger(index)),
      );
    if (own.some(({ checked }) => checked.some(({ index }) => contains(index, isUnknownYet))))
      break;
    for (const { access, checked } of own) {
      accesses.add(access);
      subscripts.push(...checked);
      end = i + 1;
    }
    if (end === start) break;
    if (isEarly(statement)) early.add(statement);
    else assigned.add(statement.variable);
  }
  if (accesses.size < 2) return undefined;
  const all = statements.slice(start, end) as Assignment[];
  return {
    early: all.filter((each) => early.has(each)),
    statements: all.filter((each) => !early.has(each)),
    accesses,
    test: testOf(emitter, subscripts),
    reports: [...new Set(subscripts.map(({ check }) => `${check?.reporting.text};`))],
  };
}
