// The memory of a builder's arrays: ordinary memory that the graph keeps, or allocation nodes.
import { CUmemAllocationType } from '@cuda-ts/bindings/driver';
import { hasCode, invalidState, notSupported, wrongValue } from '../common/errors.js';
import type { Allocation } from '../memory/allocation.js';
import { type Allocator, wrongDevice } from '../memory/block.js';
import { accessFlags, onDevice } from '../memory/location.js';
import { operandOf } from '../memory/operand.js';
import type { Chain } from './chain.js';
import { lastUses } from './memory-order.js';
import { GraphBlock, type Placement } from './memory.js';
import type { Node } from './node.js';
import { nodeType, Work } from './work.js';

function checkNoInstance({ definition }: Chain): void {
  if (definition.root.instances === 0) return;
  throw invalidState('Graph memory cannot be allocated or freed in a graph that has an instance');
}

function addAllocation(chain: Chain, work: Work): Node {
  try {
    return chain.append(work);
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_NOT_SUPPORTED')) throw error;
    throw notSupported("The driver cannot put graph memory in the resource's location", error);
  }
}

/** Each allocation adds a node to the chain. Give what comes of it to {@link adopt}. */
export function nodeAllocator(chain: Chain, placement: Placement, resource: object): Allocator {
  const { root, context } = chain.definition;
  const { isManaged, location, guests } = placement;
  if (placement.context !== context) {
    throw wrongDevice('resource', placement.context.gpu, context.gpu, 'graph');
  }
  return {
    kind: 'device',
    resource,
    allocate(_queue, byteLength) {
      checkNoInstance(chain);
      const allocType = isManaged
        ? CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_MANAGED
        : CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED;
      const alloc = {
        poolProps: { allocType, location },
        accessDescs: guests.map((gpu) => ({
          location: onDevice(gpu),
          flags: accessFlags.readWrite,
        })),
        bytesize: byteLength,
      };
      const work = new Work(root, 'allocate', {});
      work.operations.push({ params: { type: nodeType('MEM_ALLOC'), alloc } });
      const node = addAllocation(chain, work);
      root.hasMemory = root.isSingleUse = true;
      const block = new GraphBlock(node, node.outputs.alloc?.dptr as bigint, placement);
      work.parameters = { address: block.address, byteLength };
      root.hold(block, work.resources);
      return block;
    },
  };
}

function addFree(chain: Chain, block: GraphBlock): Node {
  checkNoInstance(chain);
  const foreign = chain.foreignTips();
  const work = new Work(chain.definition.root, 'free', { address: block.address });
  work.operations.push({ params: { type: nodeType('MEM_FREE'), free: { dptr: block.address } } });
  const node = chain.append(work, lastUses(block, chain.tips, foreign));
  block.isFreedByNode = true;
  return node;
}

/** Closing it during the capture that allocated it adds the node that frees it. */
export function adopt(chain: Chain, allocation: Allocation): void {
  const { block } = allocation;
  if (!(block instanceof GraphBlock)) return;
  block.allocation = allocation;
  allocation.onClose(() => {
    const { root, context } = chain.definition;
    if (root.closed || root.failure || context.fault || block.isFreedByNode) return;
    // From inside a body no node can be added here, and the memory then lasts until the next run.
    if (chain.isRecording && root.recording === root) addFree(chain, block);
  });
}

/** Adds the node that frees graph memory after all its uses, and closes the memory. */
export function free(chain: Chain, memory: unknown): Node {
  chain.checkUsable();
  const { allocation } = operandOf('memory', memory);
  const { block } = allocation;
  const isOwn = block instanceof GraphBlock && block.node.definition === chain.definition;
  if (!isOwn && allocation.byteLength > 0) {
    throw wrongValue(
      'memory',
      'from a GraphMemoryResource, allocated in this graph, and freed outside its bodies',
      memory,
    );
  }
  const node = isOwn ? addFree(chain, block) : chain.mark();
  allocation.close();
  return node;
}

/** For foreign work on the chain: keeps the memory, and orders that work after its allocation. */
export function lend(chain: Chain, memory: unknown): bigint {
  const { what, region, allocation } = operandOf('memory', memory);
  chain.checkUsable();
  const { root } = chain.definition;
  const work = new Work(root, 'empty', {});
  work.use(allocation, what);
  if (work.graphMemory.size > 0) chain.append(work);
  else root.hold(allocation);
  return region.address;
}
