// What build and test tools add to a function's text. It refers to their own variables, and does
// nothing that a kernel could see.
import type { CallExpression, Expression, UpdateExpression } from 'acorn';
import type { Declarations } from './declarations.js';
import { hasShortNames, textOf } from './rewritten.js';

type IsFree = (name: string) => boolean;

/** Istanbul's coverage counters, such as `cov_1abc().s[0]++`. */
export function isCoverageCounter({ argument }: UpdateExpression, isFree: IsFree): boolean {
  let root = argument;
  while (root.type === 'MemberExpression') root = root.object as Expression;
  if (root.type !== 'CallExpression' || root.callee.type !== 'Identifier') return false;
  return /^cov_\w+$/.test(root.callee.name) && isFree(root.callee.name);
}

/**
 * For esbuild's `__name(f, 'f')` it gives `f`. A minifier shortens the helper's name, or inlines it
 * as `defineProperty(f, 'name', { … })`.
 */
export function namedFunctionIn(
  call: CallExpression,
  declarations: Declarations,
  isFree: IsFree,
): Expression | undefined {
  const { callee, arguments: args } = call;
  const [named, second] = args;
  const name = second && textOf(second);
  const hasName = args.length === 2 ? name !== undefined : args.length === 3 && name === 'name';
  if (!hasName || !named || callee.type !== 'Identifier') return undefined;
  const isHelper =
    callee.name.length <= 3
      ? hasShortNames(declarations)
      : /^__(name|defProp)[$\d]*$/.test(callee.name);
  if (!isHelper || !isFree(callee.name)) return undefined;
  return /^(Identifier|(Arrow)?FunctionExpression)$/.test(named.type)
    ? (named as Expression)
    : undefined;
}

/** Whether a name is one that a tool gives to an imported module. */
export function isModuleObject(name: string): boolean {
  return /^(__vi_import_|__vite_ssr_import_|import_)|_WEBPACK_IMPORTED_MODULE_/.test(name);
}
