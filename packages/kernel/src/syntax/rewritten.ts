// What build tools make of code that a kernel would have taken as it was written.
import type { BinaryExpression, Expression, Node } from 'acorn';

const isNull = (node: Node): boolean => 'raw' in node && node.raw === 'null';

/** The `x` of `x == null` and its kin, which stand for `??` and `?.` below ES2020. */
export function comparedWithNull({
  operator,
  left,
  right,
}: BinaryExpression): Expression | undefined {
  if (!/^[=!]=/.test(operator)) return undefined;
  return isNull(left) ? right : isNull(right) ? (left as Expression) : undefined;
}

/** The values that a chain of `?:` chooses from. */
export function branchesOf(node: Expression): Expression[] {
  if (node.type !== 'ConditionalExpression') return [node];
  return [node.consequent, node.alternate].flatMap(branchesOf);
}
