import { broadcastShapes, isSameShape, wrongValue } from '@cuda-ts/core/arguments';
import { showShape } from '../engine/layout.js';
import { checkBatches, checkExtents } from '../engine/shapes.js';

/** A product as one of matrices: `[...batch, m, k]` times `[...batch, k, n]`. */
export interface ProductShape {
  readonly batch: readonly number[];
  readonly m: number;
  readonly k: number;
  readonly n: number;
  /** As the user gets it, without the axis that a vector was given. */
  readonly result: readonly number[];
}

/** By NumPy's rule: a vector is a row on the left, and a column on the right. */
export function productShape(
  a: readonly number[],
  b: readonly number[],
  bias: readonly number[] = [],
): ProductShape {
  for (const [what, shape] of Object.entries({ a, b })) {
    if (shape.length === 0) throw wrongValue(`The shape of ${what}`, 'of at least one axis', shape);
    checkExtents(what, shape);
  }
  const [m, k] = (a.length === 1 ? [1, ...a] : a.slice(-2)) as [number, number];
  const [rows, n] = (b.length === 1 ? [...b, 1] : b.slice(-2)) as [number, number];
  if (rows !== k) {
    const expected = b.length === 1 ? `[${k}]` : `[…, ${k}, ?]`;
    const advice = n === k && b.length > 1 ? 'To transpose it, use permute()' : undefined;
    throw wrongValue('The shape of b', `${expected} to go with an a of ${showShape(a)}`, b, advice);
  }
  const batch = checkBatches(a, b);
  const result = [...batch, ...(a.length > 1 ? [m] : []), ...(b.length > 1 ? [n] : [])];
  const withBias = broadcastShapes(result, bias);
  if (!withBias || !isSameShape(withBias, result)) {
    throw wrongValue('The shape of bias', `one that broadcasts to ${showShape(result)}`, bias);
  }
  return { batch, m, k, n, result };
}
