import type { Batch } from './suite.js';

/** Of the norm. bfloat16 rounds to a tenth of this, and unrelated results differ by about 1. */
const tolerance = 0.02;

/** Whether two batches got the same result, as far as they tell. Zeros and NaNs agree with nothing. */
export function agree(a: Batch, b: Batch): boolean {
  if (!a.sketch || !b.sketch) return a.digest === b.digest;
  const [[sum, norm], [otherSum, otherNorm]] = [a.sketch, b.sketch];
  return Math.max(Math.abs(sum - otherSum), Math.abs(norm - otherNorm)) < tolerance * norm;
}
