import { CU_MEMHOSTALLOC_PORTABLE, cuMemHostAlloc } from '@cuda-ts/bindings/driver';
import type { Context } from '../context/context.js';

const smallestBlock = 4096;
/** Pinning costs about as much for this as for one page. */
const smallestSlab = 256 * 1024;

/** By block size. Blocks are never unpinned, because that waits for the whole device. */
const spare = new Map<number, bigint[]>();

/** Pinned host memory, through which JavaScript's memory reaches the GPU. */
export interface StagingBlock {
  readonly address: bigint;
  /** Call once, when no copy uses the block any more. */
  release(): void;
}

export function takeStagingBlock(context: Context, byteLength: number): StagingBlock {
  const size = Math.max(2 ** Math.ceil(Math.log2(byteLength)), smallestBlock);
  const blocks = spare.get(size) ?? [];
  spare.set(size, blocks);
  if (blocks.length === 0) {
    const slabSize = Math.max(size, smallestSlab);
    const slab = context.run(() => cuMemHostAlloc(slabSize, CU_MEMHOSTALLOC_PORTABLE));
    for (let offset = 0; offset < slabSize; offset += size) blocks.push(slab + BigInt(offset));
  }
  const address = blocks.pop() as bigint;
  return { address, release: () => void blocks.push(address) };
}
