// What build and test tools add to a function's text. It refers to their own variables, and does
// nothing that a kernel could see.
import type { CallExpression, Expression, UpdateExpression } from 'acorn';

type IsFree = (name: string) => boolean;

/** Istanbul's coverage counters, such as `cov_1abc().s[0]++`. */
export function isCoverageCounter({ argument }: UpdateExpression, isFree: IsFree): boolean {
  let root = argument;
  while (root.type === 'MemberExpression') root = root.object as Expression;
  if (root.type !== 'CallExpression' || root.callee.type !== 'Identifier') return false;
  return /^cov_\w+$/.test(root.callee.name) && isFree(root.callee.name);
}

/** For esbuild's `__name(f, 'f')` it gives `f`. Minifying shortens the helper's name. */
export function namedFunctionIn(call: CallExpression, isFree: IsFree): Expression | undefined {
  const { callee, arguments: args } = call;
  const [named, name] = args;
  if (callee.type !== 'Identifier' || !/^(__name\d*|[\w$]{1,3})$/.test(callee.name))
    return undefined;
  const hasName = args.length === 2 && name?.type === 'Literal' && typeof name.value === 'string';
  if (!hasName || !named || !isFree(callee.name)) return undefined;
  return /^(Identifier|(Arrow)?FunctionExpression)$/.test(named.type)
    ? (named as Expression)
    : undefined;
}

/** Whether a name is one that a tool gives to an imported module. */
export function isModuleObject(name: string): boolean {
  return /^(__vi_import_|__vite_ssr_import_|import_)|_WEBPACK_IMPORTED_MODULE_/.test(name);
}
