import type { View } from './expression.js';
import type { Job } from './job.js';

/** The memory in which the blocks of a single-pass scan publish sums of `byteLength`, for prefix.cuh. */
export function prefixTree(job: Job, blocks: number, byteLength: number): View | null {
  let sums = 0;
  for (let level = blocks; level > 1; level = Math.ceil(level / 32)) sums += level;
  return job.zeroedScratch(sums * 128 * Math.ceil(byteLength / 64));
}
