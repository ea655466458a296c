import { checkInteger, outOfRange, wrongValue } from '@cuda-ts/core/arguments';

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

/** By NumPy's rule. Undefined if they do not go together. */
export function broadcast(
  a: readonly number[],
  b: readonly number[],
): readonly number[] | undefined {
  if (b.length === 0 || isSameShape(a, b)) return a;
  if (a.length === 0) return b;
  const shape: number[] = [];
  for (let axis = -Math.max(a.length, b.length); axis < 0; axis++) {
    const [one = 1, other = 1] = [a.at(axis), b.at(axis)];
    if (one !== other && one !== 1 && other !== 1) return undefined;
    shape.push(one === 1 ? other : one);
  }
  return shape;
}

/** `what` names the array whose shape it is. */
export function checkBroadcasts(
  what: string,
  shape: readonly number[],
  to: readonly number[],
): void {
  if (isSameShape(broadcast(to, shape) ?? [-1], to)) return;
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

/** From 0 on. A negative one counts from the end. */
export function checkAxis(
  axis: unknown,
  { length: rank }: readonly number[],
  what = 'axis',
): number {
  if (rank === 0) throw outOfRange('The number of axes', 'at least 1', 0);
  const checked = checkInteger(what, axis, -rank, rank - 1);
  return checked < 0 ? checked + rank : checked;
}

/** The order of axes that puts `axis` last. */
export function withLast(axis: number, shape: readonly number[]): number[] {
  return [...shape.keys()].filter((each) => each !== axis).concat(axis);
}
