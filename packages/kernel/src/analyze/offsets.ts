// With `const i = top + 1`, the index `i - 1` becomes `top`. The compiler then sees which loads
// are the same or next to each other, and one comparison can check them all.
import { isWithin, whole } from '../facts.js';
import {
  assignmentsIn,
  type Expression,
  forEachExpression,
  indexCount,
  operandsOf,
  rangeOf,
  type Statement,
} from '../ir.js';

function isExactInteger(expression: Expression): boolean {
  const range = rangeOf(expression);
  return range.isWhole && !range.mayBeNaN && isWithin(range, -(2 ** 52), 2 ** 52);
}

/** An index as the sum of an integer and a small constant, which may be 0. */
export function withOffset(index: Expression): [base: Expression, offset: number] {
  if (index.kind !== 'operator' || (index.name !== '+' && index.name !== '-')) return [index, 0];
  const [a, b] = operandsOf(index);
  if (b.kind !== 'constant' || ![a, b].every(isExactInteger) || !isWithin(rangeOf(b), 0, 2 ** 30))
    return [index, 0];
  return [a, index.name === '+' ? rangeOf(b).lo : 0 - rangeOf(b).lo];
}

export function foldIndexOffsets(body: readonly Statement[]): void {
  const assignments = assignmentsIn(body);
  const isConstant = (each: Expression): boolean =>
    each.kind === 'read' && each.variable.isConstant;
  const folded = (index: Expression): Expression => {
    const [base, offset] = withOffset(index);
    const [definition] =
      (base.kind === 'read' && isConstant(base) && assignments.get(base.variable)) || [];
    const [root, further = 0] = definition ? withOffset(definition) : [];
    if (!root || further === 0 || !isConstant(root)) return index;
    const [sum, value] = [offset + further, Math.abs(offset + further)];
    const { facts, place } = index;
    if (sum === 0) return folded({ ...root, facts });
    const distance = {
      kind: 'constant',
      value,
      type: 'number',
      operands: [],
      place,
      facts: whole(value, value),
    } as const;
    return folded({
      kind: 'operator',
      name: sum < 0 ? '-' : '+',
      type: 'number',
      operands: [root, distance],
      place,
      facts,
    });
  };
  forEachExpression(body, (each) => {
    if (!('access' in each)) return;
    const count = indexCount(each.access);
    Object.assign(each, {
      operands: each.operands.map((operand, i) => (i < count ? folded(operand) : operand)),
    });
  });
}
