// The checks that a library makes of its arrays and their shapes.
import { checkInteger } from '../common/checks.js';
import { closedError, outOfRange, withCode, wrongType, wrongValue } from '../common/errors.js';
import { isSameShape } from './layout.js';
import { StridedMemoryView } from './view.js';

/** Returns an open array or view of CUDA memory, and throws for anything else. */
export function checkView(
  what: string,
  value: unknown,
  expected = 'an array in CUDA memory',
): StridedMemoryView {
  if (value instanceof StridedMemoryView && value.memoryKind !== 'host') {
    if (value.closed) throw closedError(what);
    return value as StridedMemoryView;
  }
  let advice: string | undefined;
  if (value instanceof Promise) advice = 'Is an await missing?';
  else if (
    ArrayBuffer.isView(value) ||
    Array.isArray(value) ||
    value instanceof StridedMemoryView
  ) {
    advice = 'A kernel cannot reach ordinary memory: pass `await stream.upload(array)`';
  }
  throw wrongType(what, expected, value, advice);
}

/** As {@link checkView}, for a view that work can write: its elements must not overlap. */
export function checkWritableView(what: string, value: unknown): StridedMemoryView {
  const view = checkView(what, value);
  if (view.readonly) throw withCode('ERR_READ_ONLY', wrongValue(what, 'writable', view));
  if (!view.isContiguous() && !view.isUnique())
    throw wrongValue(what, 'a view whose elements do not overlap', view);
  return view;
}

/** Returns an axis of `shape`, from 0 on. A negative one counts from the end. */
export function checkAxis(what: string, axis: unknown, shape: readonly number[]): number {
  const rank = shape.length;
  if (rank === 0) throw outOfRange('The number of axes', 'at least 1', 0);
  const checked = checkInteger(what, axis, -rank, rank - 1);
  return checked < 0 ? checked + rank : checked;
}

/** The shape that both broadcast to by NumPy's rule, or undefined if there is none. */
export function broadcastShapes(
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
