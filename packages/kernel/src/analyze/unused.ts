// Removes assignments that nothing reads. Destructuring and inlining leave many.
import {
  contains,
  type Expression,
  expressionIn,
  forEachNode,
  forEachStatement,
  hasEffect,
  type Statement,
  type Variable,
  assignmentsIn,
} from '../ir.js';

/** An index or a divisor may be wrong, and that is reported. */
function mayFail(expression: Expression): boolean {
  if (expression.kind === 'operator')
    return expression.type === 'bigint' && /^[/%]$/.test(expression.name);
  return expression.kind === 'load' || expression.kind === 'position';
}

const isNeeded = (value: Expression): boolean => hasEffect(value) || contains(value, mayFail);

export function withoutUnused(body: readonly Statement[]): Statement[] {
  const used = new Set<Variable>();
  const use = (root: Expression | undefined): void =>
    forEachNode(root, (each) => {
      if (each.kind === 'read') used.add(each.variable);
    });
  forEachStatement(body, (each) => {
    if (each.kind !== 'assign' || isNeeded(each.value)) use(expressionIn(each));
  });
  const assignments = assignmentsIn(body);
  for (const variable of used) assignments.get(variable)?.forEach(use);

  const prune = (statements: readonly Statement[]): Statement[] =>
    statements.flatMap((each): Statement | Statement[] => {
      switch (each.kind) {
        case 'assign':
          if (each.variable && used.has(each.variable)) return each;
          return isNeeded(each.value) ? { ...each, variable: undefined } : [];
        case 'if':
          return { ...each, yes: prune(each.yes), no: prune(each.no) };
        case 'loop':
          return { ...each, body: prune(each.body), update: prune(each.update) };
        case 'block':
          return { ...each, body: prune(each.body) };
        case 'jump':
          return each;
      }
    });
  return prune(body);
}
