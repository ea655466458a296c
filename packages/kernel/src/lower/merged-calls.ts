// A minifier writes `f(c ? a : b)` for `c ? f(a) : f(b)`. Where a kernel cannot choose between a and
// b as it runs, such as between two arrays, the call has to be split again.
import type { AnyNode, ConditionalExpression } from 'acorn';
import { changesParameter } from '../syntax/declarations.js';
import { branchesOf, textOf } from '../syntax/rewritten.js';
import type { Context } from './context.js';
import { isScalar } from './memory.js';
import { constant, hasAxesLeft, type Value } from './values.js';

/** What a name or a path stands for, as far as that is known without evaluating it. */
function peek(context: Context, node: AnyNode): Value | undefined {
  if (node.type === 'Identifier') {
    const binding = context.find(node.name);
    const content = binding ? binding.content : context.translation.globals.get(node.name);
    return content && 'kind' in content ? content : undefined;
  }
  if (node.type !== 'MemberExpression') return undefined;
  const holder = peek(context, node.object);
  if (holder?.kind === 'aggregate' && !node.computed && node.property.type === 'Identifier')
    return holder.fields.get(node.property.name);
  if (holder?.kind !== 'reference' || !node.computed || !hasAxesLeft(holder)) return undefined;
  const item = { ...holder, indices: [...holder.indices, constant(0, context.at(node))] };
  return isScalar(item) ? undefined : item;
}

const isTextOrFunction = (node: AnyNode): boolean => 'params' in node || textOf(node) !== undefined;

/** Whether each branch of the argument at `position` needs a call of its own. */
export function needsSplit(
  context: Context,
  callee: Value,
  argument: ConditionalExpression,
  position: number,
): boolean {
  const branches = branchesOf(argument);
  if (branches.some(isTextOrFunction)) return true;
  const values = branches.flatMap((each) => peek(context, each) ?? []);
  const [first] = values;
  return values.some((each) => {
    if (each.kind === 'reference')
      return first?.kind !== 'reference' || first.storage !== each.storage;
    if (each.kind === 'aggregate')
      return callee.kind === 'closure' && changesParameter(callee.node, position);
    return each.kind !== 'scalar';
  });
}
