import { broadcastShapes, wrongValue } from '@cuda-ts/core/arguments';

export function sizeOf(shape: readonly number[]): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis] as number;
  return size;
}

export function isSameShape(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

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
