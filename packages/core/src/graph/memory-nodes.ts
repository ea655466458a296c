// The nodes that allocate and free a graph's own memory.
import type { Allocation } from '../allocation/allocation.js';
import type { Allocator, Block } from '../allocation/block.js';
import { accessFor } from '../allocation/location.js';
import { hasCode, invalidState, notSupported, wrongDevice, wrongValue } from '../common/errors.js';
import { allocationType } from '../memory/resources/create-pool.js';
import { operandOf } from '../work/operand.js';
import type { Branch } from './branch.js';
import { GraphBlock, type GraphPlacement } from './graph-block.js';
import { lastUses } from './memory-edges.js';
import type { GraphNode } from './node.js';
import type { RootGraph } from './root.js';
import { Work } from './work.js';

function checkNoInstance(root: RootGraph): void {
  if (!root.hasInstance()) return;
  throw invalidState('Graph memory cannot be allocated or freed in a graph that has an instance');
}

function addAllocation(branch: Branch, placement: GraphPlacement, byteLength: number): GraphBlock {
  const { root, memory } = branch.list;
  const { isManaged, location, peers } = placement;
  checkNoInstance(root);
  const allocType = allocationType(isManaged ? 'managed' : 'device');
  const accessDescs = peers.map((gpu) => accessFor(gpu, 'readWrite'));
  const alloc = { poolProps: { allocType, location }, accessDescs, bytesize: byteLength };
  const work = new Work(root, 'allocate').add('MEM_ALLOC', { alloc });
  let address = 0n;
  try {
    const node = branch.append(work, [], (_, outputs) => (address = outputs.alloc?.dptr as bigint));
    const block = new GraphBlock(root, address, placement);
    root.hasMemory = true;
    work.parameters = { address, byteLength };
    work.resources.add(block);
    root.operands.add(block);
    memory.set(block, { node, users: new Set() });
    return block;
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_NOT_SUPPORTED')) throw error;
    throw notSupported("The driver cannot put graph memory in the resource's location", error);
  }
}

/** Each allocation adds a node to the branch. Give what comes of it to {@link freeOnClose}. */
export function nodeAllocator(
  branch: Branch,
  placement: GraphPlacement,
  resource: object,
): Allocator {
  const { context } = branch.list.root;
  if (placement.context !== context) {
    throw wrongDevice('resource', placement.context.gpu, context.gpu, 'graph');
  }
  const allocate = (_: unknown, byteLength: number): Block =>
    addAllocation(branch, placement, byteLength);
  return { kind: 'device', resource, allocate };
}

function addFree(branch: Branch, block: GraphBlock): GraphNode {
  const { list } = branch;
  const { address } = block;
  checkNoInstance(list.root);
  const captured = branch.flushCaptures();
  const work = new Work(list.root, 'free', { address }).add('MEM_FREE', {
    free: { dptr: address },
  });
  const node = branch.append(work, lastUses(list, block, branch.last, captured));
  block.isFreedByNode = true;
  return node;
}

/**
 * Closing graph memory during the capture that allocated it adds the node that frees it. From
 * inside a body no such node can be added, and the memory then lasts until the next run.
 */
export function freeOnClose(branch: Branch, allocation: Allocation): void {
  const { block } = allocation;
  if (!(block instanceof GraphBlock)) return;
  block.allocation = allocation;
  branch.onCloseInCapture(allocation, () => {
    const { closed, failure, context, recording, handle } = block.root;
    const isEditable = !closed && !failure && !context.fault && recording === handle;
    if (isEditable && !block.isFreedByNode) addFree(branch, block);
  });
}

/** Adds the node that frees graph memory after all its uses, and closes the memory. */
export function freeInGraph(branch: Branch, memory: unknown): GraphNode {
  branch.checkUsable();
  if (branch.isInEnqueue) {
    throw invalidState(
      'free() cannot be called inside enqueue(), whose work may not be queued yet',
    );
  }
  const { allocation } = operandOf('memory', memory);
  const { block } = allocation;
  const isOwn = block instanceof GraphBlock && block.root.handle === branch.list.handle;
  if (!isOwn && allocation.byteLength > 0) {
    const expected =
      'from a GraphMemoryResource, allocated in this graph, and freed outside its bodies';
    throw wrongValue('memory', expected, memory);
  }
  const node = isOwn ? addFree(branch, block) : branch.addEmpty();
  allocation.close();
  return node;
}
