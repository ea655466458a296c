import { CUgraphConditionalNodeType as Type } from '@cuda-ts/bindings/driver';
import { invalidState, wrongType } from '../common/errors.js';
import { handleDetailsOf } from '../context/handle.js';
import type { Chain } from './chain.js';
import { Condition } from './condition.js';
import { Definition } from './definition.js';
import type { Node } from './node.js';
import { nodeType, Work } from './work.js';

const types = {
  if: Type.CU_GRAPH_COND_TYPE_IF,
  while: Type.CU_GRAPH_COND_TYPE_WHILE,
  switch: Type.CU_GRAPH_COND_TYPE_SWITCH,
};

/** Adds a conditional node with `size` empty bodies. */
export function addConditional(
  chain: Chain,
  type: keyof typeof types,
  given: unknown,
  size: number,
): Node {
  const { root } = chain.definition;
  const condition = handleDetailsOf(given)?.resource;
  if (!(condition instanceof Condition)) {
    throw wrongType('condition', 'a GraphCondition, from createCondition()', given);
  }
  const work = new Work(root, type, { condition: given });
  work.use(condition, 'condition');
  if (condition.node)
    throw invalidState('The condition belongs to another node. Each needs its own');
  const conditional = { handle: condition.handle, type: types[type], size, ctx: root.nodeContext };
  work.operations.push({ params: { type: nodeType('CONDITIONAL'), conditional } });
  const node = (condition.node = chain.append(work));
  root.isSingleUse = true;
  for (const handle of node.outputs.conditional?.phGraph_out ?? []) {
    node.bodies.push(new Definition(root.context, root.partition, handle, node));
  }
  return node;
}
