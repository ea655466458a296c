import { CU_MEMHOSTALLOC_PORTABLE, cuMemHostAlloc } from '@cuda-ts/bindings/driver';
import type { Context } from '../context/context.js';

const smallestBlock = 4096;
/** The largest block. Pinning costs about as much for this as for one page. */
export const slabBytes = 256 * 1024;
/** Of each block size, from 4 to 256 KiB. */
const mostSlabs = 16;

/** By block size. Blocks are never unpinned, because that waits for the whole device. */
const shelves = new Map<number, { readonly spare: bigint[]; slabs: number }>();

/** Pinned host memory, through which JavaScript's memory reaches the GPU. */
export interface StagingBlock {
  readonly address: bigint;
  /** Call once, when no copy uses the block any more. */
  release(): void;
}

/** Undefined if the size is above a slab's, or if all the blocks of its size are in use. */
export function takeStagingBlock(context: Context, byteLength: number): StagingBlock | undefined {
  if (byteLength > slabBytes) return undefined;
  const size = Math.max(2 ** Math.ceil(Math.log2(byteLength)), smallestBlock);
  const shelf = shelves.get(size) ?? { spare: [], slabs: 0 };
  shelves.set(size, shelf);
  const { spare } = shelf;
  if (spare.length === 0 && shelf.slabs < mostSlabs) {
    const slab = context.run(() => cuMemHostAlloc(slabBytes, CU_MEMHOSTALLOC_PORTABLE));
    shelf.slabs++;
    for (let offset = 0; offset < slabBytes; offset += size) spare.push(slab + BigInt(offset));
  }
  const address = spare.pop();
  return address === undefined ? address : { address, release: () => void spare.push(address) };
}
