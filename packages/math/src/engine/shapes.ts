// The checks of shapes that products and solvers share.
import { broadcastShapes, outOfRange, wrongValue } from '@cuda-ts/core/arguments';
import { mostExtent } from './layout.js';

/** `what` names the array whose shape it is. */
export function checkExtents(what: string, shape: readonly number[]): void {
  if (shape.slice(-2).some((extent) => extent > mostExtent))
    throw outOfRange(`The shape of ${what}`, 'of fewer than 2^31 rows and columns', shape);
}

/** Returns the batch that those of `a` and `b` broadcast to. A vector has none. */
export function checkBatches(a: readonly number[], b: readonly number[]): readonly number[] {
  const batch = broadcastShapes(a.slice(0, -2), b.slice(0, -2));
  if (batch) return batch;
  throw wrongValue('The shapes of a and b', 'ones whose batches broadcast together', [a, b]);
}
