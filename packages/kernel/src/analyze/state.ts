// What is known of the variables at one point, and what a condition adds to that.
import { type BigRange, type Facts, isBig, join, type Range, whole } from '../facts.js';
import { type Expression, operandsOf, type Variable } from '../ir.js';

/** A variable that is missing may be undefined. */
export type State = Map<Variable, Facts>;

/** Where two paths meet. One that is undefined is never taken. */
export function joinStates(a: State | undefined, b: State | undefined): State | undefined {
  if (!a || !b) return a ?? b;
  const both: State = new Map();
  for (const [variable, facts] of a) {
    const other = b.get(variable);
    if (other) both.set(variable, join(facts, other));
  }
  return both;
}

const mirrored: Readonly<Record<string, string>> = {
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
  '===': '===',
  '!==': '!==',
};
const opposite: Readonly<Record<string, string>> = {
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  '===': '!==',
  '!==': '===',
};

/** The bounds of an integer `a`, given that `a relation b`. */
function bounded<T extends number | bigint>(
  a: { lo: T; hi: T },
  relation: string,
  b: { lo: T; hi: T },
  step: (value: T, by: 1 | -1) => T,
): [T, T] {
  let { lo, hi } = a;
  if (relation === '!==') {
    if (b.lo === b.hi) [lo, hi] = [lo === b.lo ? step(lo, 1) : lo, hi === b.hi ? step(hi, -1) : hi];
  } else {
    const least = relation === '>' ? step(b.lo, 1) : b.lo;
    const most = relation === '<' ? step(b.hi, -1) : b.hi;
    if (!relation.startsWith('<') && least > lo) lo = least;
    if (!relation.startsWith('>') && most < hi) hi = most;
  }
  if (lo <= hi) return [lo, hi];
  // It never holds, so any bounds are true. Those of `a` would let a loop's counter grow for ever.
  const nearest = lo < a.hi ? lo : a.hi;
  return [nearest, nearest];
}

function narrowed(a: Facts, name: string, b: Facts, holds: boolean): Facts {
  const relation = holds ? name : (opposite[name] as string);
  if (isBig(a)) {
    const [lo, hi] = bounded(a, relation, b as BigRange, (value, by) => value + BigInt(by));
    return { lo, hi };
  }
  const other = b as Range;
  // A NaN on either side makes every comparison but !== false.
  const excludesNaN = holds !== (name === '!==');
  if (!a.isWhole || (!excludesNaN && other.mayBeNaN)) return a;
  const [lo, hi] = bounded(a, relation, other, (value, by) => value + by);
  return whole(lo, hi, { ...a, mayBeNaN: a.mayBeNaN && !excludesNaN });
}

function narrow(state: State, side: Expression, name: string, other: Facts, holds: boolean): void {
  const facts = side.kind === 'read' && state.get(side.variable);
  if (facts) state.set(side.variable, narrowed(facts, name, other, holds));
}

function assume(state: State, test: Expression, holds: boolean): void {
  if (test.kind !== 'operator') return;
  const { name } = test;
  const [a, b] = operandsOf(test);
  if (name === '!') {
    assume(state, a, !holds);
  } else if (name === (holds ? '&&' : '||')) {
    assume(state, a, holds);
    assume(state, b, holds);
  } else if (name === 'Boolean' && holds) {
    narrow(state, a, '!==', a.type === 'bigint' ? { lo: 0n, hi: 0n } : whole(0, 0), true);
  } else if (Object.hasOwn(mirrored, name)) {
    narrow(state, a, name, b.facts as Facts, holds);
    narrow(state, b, mirrored[name] as string, a.facts as Facts, holds);
  }
}

/** A new state, in which `test` is known to be as `holds` says. `test` has its facts. */
export function given(state: State, test: Expression, holds: boolean): State {
  const copy = new Map(state);
  assume(copy, test, holds);
  return copy;
}
