// `a * b` and `-a` can be -0, which no integer type holds. Few uses can tell it from 0, and so
// where none can, the facts are changed to say that it is 0.
import { isBig } from '../facts.js';
import {
  assignmentsIn,
  type Expression,
  forEachExpression,
  indexCount,
  rangeOf,
  type Statement,
  type Variable,
} from '../ir.js';

function mayBeNegativeZero(expression: Expression): boolean {
  const { facts } = expression;
  return facts !== undefined && !isBig(facts) && facts.mayBeNegativeZero;
}

/** The operands for which -0 gives something else than 0 does, apart from the sign of a zero. */
function sensitiveOperands(expression: Expression): readonly Expression[] {
  const { operands } = expression;
  switch (expression.kind) {
    case 'log':
      return operands;
    case 'store':
    case 'atomic':
      return expression.access.dtype.includes('float')
        ? operands.slice(indexCount(expression.access))
        : [];
    case 'operator':
      if (expression.name === '/' || expression.name.endsWith('Divide')) return operands.slice(1);
      return ['**', 'atan2', 'rsqrt'].includes(expression.name) ? operands : [];
    default:
      return [];
  }
}

export function dropUnseenZeroSigns(body: readonly Statement[]): void {
  const assignments = assignmentsIn(body);
  const seen = new Set<Expression>();
  const followed = new Set<Variable>();
  const see = (all: readonly Expression[]): void => {
    for (const each of all) if (mayBeNegativeZero(each)) seen.add(each);
  };
  forEachExpression(body, (each) => see(sensitiveOperands(each)));
  for (const each of seen) {
    if (each.kind === 'read' && !followed.has(each.variable)) {
      followed.add(each.variable);
      see(assignments.get(each.variable) ?? []);
    } else if (each.kind !== 'load' && each.kind !== 'atomic') {
      see(each.operands.slice(each.kind === 'pick' ? 1 : 0));
    }
  }
  forEachExpression(body, (each) => {
    if (mayBeNegativeZero(each) && !seen.has(each))
      each.facts = { ...rangeOf(each), mayBeNegativeZero: false };
  });
}
