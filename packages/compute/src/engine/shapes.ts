import { broadcastShapes, isSameShape, wrongValue } from '@cuda-ts/core/arguments';

/** `what` names the array whose shape it is. */
export function checkBroadcasts(
  what: string,
  shape: readonly number[],
  to: readonly number[],
): void {
  if (isSameShape(broadcastShapes(to, shape) ?? [-1], to)) return;
  throw wrongValue(`The shape of ${what}`, `one that broadcasts to [${to.join(', ')}]`, shape);
}

/** For a shape that may differ from `like` only along `axis`. */
export function checkOtherAxes(
  what: string,
  shape: readonly number[],
  like: readonly number[],
  axis: number,
): void {
  if (isSameShape(shape, like.with(axis, shape[axis] ?? 0))) return;
  const expected = like.map((extent, other) => (other === axis ? '?' : extent));
  throw wrongValue(`The shape of ${what}`, `[${expected.join(', ')}]`, shape);
}

/** The order of axes that puts `axis` last. */
export function withLast(axis: number, shape: readonly number[]): number[] {
  return [...shape.keys()].filter((each) => each !== axis).concat(axis);
}

export function checkShapeOfKeys(values: readonly number[], keys: readonly number[]): void {
  if (isSameShape(values, keys)) return;
  throw wrongValue('The shape of values', `that of keys, [${keys.join(', ')}]`, values);
}
