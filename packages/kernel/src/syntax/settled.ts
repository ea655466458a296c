// When terser inlines a function, its parameters become `var`s. This finds those that are constants
// in all but name, so that one can still be the length of an array.
import type { AnyNode } from 'acorn';
import type { Path } from './walk.js';

/** Whether `child` runs whenever `parent` does, before what follows it in the text. */
function runsInOrder(parent: AnyNode, child: AnyNode): boolean {
  switch (parent.type) {
    case 'IfStatement':
    case 'ConditionalExpression':
      return child === parent.test;
    case 'LogicalExpression':
      return child === parent.left;
    case 'AssignmentExpression':
      return child === parent.left ? child.type === 'MemberExpression' : parent.operator.length < 3;
    case 'ForStatement':
    case 'VariableDeclarator':
      return child === parent.init;
    case 'SwitchStatement':
      return child === parent.discriminant;
    case 'SwitchCase':
      return child !== parent.test;
    default:
      return /^(Array|Binary|Call|Member|Object|Sequence|Unary|Update)Expression$|^(Block|Expression|Return)Statement$|^(Property|SpreadElement|VariableDeclaration)$/.test(
        parent.type,
      );
  }
}

/** Whether it is inside `outer`, and in no function there, which could be called at any time. */
function isDirectlyIn(path: Path | undefined, outer: AnyNode): boolean {
  if (!path || 'params' in path.node) return false;
  return path.node === outer || isDirectlyIn(path.parent, outer);
}

function isAssigned({ node, parent }: Path): boolean {
  const holder = parent?.node;
  if (holder?.type === 'VariableDeclarator') return holder.id === node && Boolean(holder.init);
  return holder?.type === 'AssignmentExpression' && holder.operator === '=' && holder.left === node;
}

/** Of a name that has one write: whether that has always just run where the name is read. */
export function isSettled(mentions: readonly Path[]): boolean {
  const uses = mentions.filter(({ node, parent }) => {
    const holder = parent?.node;
    return holder?.type !== 'VariableDeclarator' || holder.id !== node || holder.init;
  });
  const target = uses.find(isAssigned);
  if (!target?.parent) return false;
  const { end } = target.parent.node;
  let region = target.parent;
  while (region.parent && runsInOrder(region.parent.node, region.node)) region = region.parent;
  return uses.every(
    (each) => each === target || (each.node.start >= end && isDirectlyIn(each, region.node)),
  );
}
