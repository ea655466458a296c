import { checkBoolean, wrongValue } from '@cuda-ts/core/arguments';
import { checkArray, floatNames, type View } from '../engine/dtypes.js';
import { showShape } from '../engine/layout.js';
import { checkBatches, checkExtents } from '../engine/shapes.js';
import type { FloatName } from '../types.js';

export function checkMatrices(value: unknown, kind: 'any' | 'square'): View<FloatName> {
  const a = checkArray('a', value, floatNames);
  const { shape } = a;
  if (shape.length < 2) throw wrongValue('The shape of a', 'of at least two axes', shape);
  if (kind === 'square' && shape.at(-1) !== shape.at(-2))
    throw wrongValue('The shape of a', 'that of square matrices', shape);
  checkExtents('a', shape);
  return a;
}

export interface RightHandSides {
  /** As matrices, of one column if the user's is a vector. */
  readonly b: View<FloatName>;
  /** That of `a` and `b` together. */
  readonly batch: readonly number[];
  /** Whether the user's has one axis. */
  readonly isVector: boolean;
  /** Gives solutions the axes that the user expects. */
  readonly asGiven: (x: View<FloatName>) => View<FloatName>;
}

/** As in NumPy 2, `b` is a vector only if it has one axis. */
export function checkRightHandSides(a: View<FloatName>, value: unknown): RightHandSides {
  const given = checkArray('b', value, [a.dtype]);
  const isVector = given.shape.length === 1;
  const b = isVector ? given.unsqueeze(1) : given;
  const rows = a.shape.at(-2) as number;
  if (b.shape.at(-2) !== rows) {
    const expected = `[${rows}] or […, ${rows}, ?] to go with an a of ${showShape(a.shape)}`;
    const advice =
      b.shape.at(-1) === rows ? 'For a batch of vectors, pass b.unsqueeze(-1)' : undefined;
    throw wrongValue('The shape of b', expected, given.shape, advice);
  }
  const batch = checkBatches(a.shape, given.shape);
  return { b, batch, isVector, asGiven: (x) => (isVector ? x.squeeze(-1) : x) };
}

export function checkFlag(what: string, value: unknown, otherwise: boolean): boolean {
  return value === undefined ? otherwise : checkBoolean(what, value);
}
