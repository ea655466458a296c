// What build tools make of code that a kernel would have taken as it was written.
import type { AnyNode, BinaryExpression, CallExpression, Expression, Node } from 'acorn';
import type { Declarations } from './declarations.js';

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

/** Of a string, which some minifiers write as a template. */
export function textOf(node: AnyNode): string | undefined {
  if (node.type === 'Literal') return typeof node.value === 'string' ? node.value : undefined;
  if (node.type !== 'TemplateLiteral' || node.expressions.length > 0) return undefined;
  return node.quasis[0]?.value.cooked ?? undefined;
}

/** The value of `BigInt('12')`, which esbuild writes for `12n` below ES2020. */
export function bigintIn(
  call: CallExpression,
  isFree: (name: string) => boolean,
): bigint | undefined {
  const { callee, arguments: args } = call;
  const text = args.length === 1 ? textOf(args[0] as AnyNode) : undefined;
  if (callee.type !== 'Identifier' || callee.name !== 'BigInt' || !isFree(callee.name))
    return undefined;
  return text && /^(-?\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(text) ? BigInt(text) : undefined;
}

/** Such as `E[E.A = 0] = 'A'`, which is a member of one of TypeScript's enums. */
export function isEnumMember(node: AnyNode): boolean {
  if (node.type !== 'AssignmentExpression' || node.left.type !== 'MemberExpression') return false;
  return node.left.property.type === 'AssignmentExpression' && textOf(node.right) !== undefined;
}

/** Whether the name is of a helper for syntax that is newer than the tool's target. */
export function isSyntaxHelper(name: string): boolean {
  return /^(__(pow|rest|objRest|spread|assign|read|values)|_object(Spread|Without)|tslib)/.test(
    name,
  );
}

/** Whether a minifier seems to have shortened the names. tsx only takes out the white space. */
export function hasShortNames(declarations: Declarations): boolean {
  return [...declarations.values()].every((scope) =>
    [...scope.keys()].every(({ length }) => length < 3),
  );
}
