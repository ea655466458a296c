// Checks the arrays that a function is given, and brings them into a form that its kernels can take.
import { type DType, StridedMemoryView } from '@cuda-ts/core';
import {
  checkOneOf,
  checkView,
  checkWritableView,
  closedError,
  isSameShape,
  outOfRange,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { type Element, elementOf } from './element.js';
import { arrayInput, type Expression, type View } from './expression.js';
import type { Job } from './job.js';

/** That of each `Lazy`, and of each view that has been checked. */
export const expressions = new WeakMap<object, Expression>();

/** Undefined for what is no input. Its arrays may have been closed. */
export function knownInput(value: unknown): Expression | undefined {
  let input = expressions.get(value as object);
  if (input || !(value instanceof StridedMemoryView) || value.memoryKind === 'host') return input;
  expressions.set(value, (input = arrayInput(value as View)));
  return input;
}

export function checkInput(
  what: string,
  value: unknown,
  expected = 'an array in CUDA memory, or from lazy()',
): Expression {
  const input = knownInput(value) ?? arrayInput(checkView(what, value, expected));
  for (const array of input.arrays) {
    if (array.closed) throw closedError(array === value ? what : `An input of ${what}`);
  }
  return input;
}

/** A field of a packed struct may lie at any byte, where a GPU cannot load it. */
function isAligned(view: View): boolean {
  const { alignment } = elementOf(view.dtype);
  if (view.byteOffset % alignment !== 0) return false;
  if (view.isContiguous()) return true;
  const { byteStrides } = view;
  for (let axis = 0; axis < byteStrides.length; axis++) {
    if ((byteStrides[axis] as number) % alignment !== 0) return false;
  }
  return true;
}

function copyOf(job: Job, view: View): View {
  const copy = job.temporary(view.shape, view.dtype);
  job.copy(view, copy);
  return copy;
}

export function aligned(job: Job, view: View): View {
  if (isAligned(view)) return view;
  // What is broadcast is copied once.
  const distinct = view.slice(
    ...view.byteStrides.map((stride) => (stride === 0 ? { stop: 1 } : {})),
  );
  return copyOf(job, distinct).broadcastTo(view.shape);
}

export function contiguous(job: Job, view: View): View {
  return view.isContiguous() && isAligned(view) ? view : copyOf(job, view);
}

/** The same expression over arrays that a GPU can load. */
export function loadable(job: Job, input: Expression): Expression {
  if (input.isDense || input.arrays.every(isAligned)) return input;
  const copies = new Map<unknown, View>(input.arrays.map((view) => [view, aligned(job, view)]));
  const replace = <T>(each: T): T | View => copies.get(each) ?? each;
  return { ...input, args: input.args.map(replace), arrays: input.arrays.map(replace) };
}

/** The element that the options ask for, if they do. */
export function askedElement(options: {
  readonly dtype?: DType | undefined;
  readonly into?: unknown;
}): Element | undefined {
  const { dtype, into } = options;
  if (dtype !== undefined) return elementOf(dtype);
  return into === undefined ? undefined : elementOf(checkView('into', into).dtype);
}

/** Returns `into` if it can take such a result, and with none, a new array. */
export function outputOf(
  job: Job,
  into: unknown,
  shape: readonly number[],
  element: Element,
): View {
  if (into === undefined) return job.result(shape, element.dtype);
  const view = checkWritableView('into', into);
  if (!isSameShape(view.shape, shape))
    throw wrongValue('into', `of the shape [${shape.join(', ')}]`, view);
  if (view.dtype === element.dtype || elementOf(view.dtype) === element) return view;
  throw wrongType(
    'into',
    element.kind === 'other' ? "of the result's dtype" : `of ${element.key}`,
    view,
  );
}

function isSameElements(a: View, b: View): boolean {
  if (a === b) return true;
  const isSameLayout = isSameShape(a.shape, b.shape) && isSameShape(a.byteStrides, b.byteStrides);
  return isSameLayout && a.itemSize === b.itemSize && a.address === b.address;
}

/** Whether writing `output` could change what has yet to be read. */
export function conflicts(
  output: View,
  reads: readonly unknown[],
  canBeInPlace: readonly View[] = [],
): boolean {
  for (const read of reads) {
    if (!(read instanceof StridedMemoryView) || !output.overlaps(read)) continue;
    if (!canBeInPlace.includes(read) || !isSameElements(output, read)) return true;
  }
  return false;
}

/** Has `write` fill `output` itself if `isDirect`, and otherwise a contiguous array that is then copied. */
export function writeThrough(
  job: Job,
  output: View,
  isDirect: boolean,
  write: (to: View) => void,
): void {
  if (isDirect && isAligned(output)) return write(output);
  const between = job.temporary(output.shape, output.dtype);
  write(between);
  job.copy(between, output);
}

/** For a kernel whose output is contiguous, and apart from all that it reads. */
export function writeContiguous(
  job: Job,
  output: View,
  reads: readonly unknown[],
  write: (to: View) => void,
): void {
  writeThrough(job, output, output.isContiguous() && !conflicts(output, reads), write);
}

/** The type for indices up to `highest`, or the one that the options ask for. */
export function indexElement(
  highest: number,
  options: { readonly indexDType?: unknown; readonly into?: unknown } = {},
): Element {
  const { indexDType, into } = options;
  const least = highest < 2 ** 31 ? 'int32' : 'int64';
  const [what, asked] =
    indexDType === undefined && into !== undefined
      ? ['The dtype of into', checkView('into', into).dtype]
      : ['indexDType', indexDType ?? least];
  if (checkOneOf(what, asked, ['int32', 'int64']) === 'int64') return elementOf('int64');
  if (least === 'int64') throw outOfRange(what, `'int64', for indices up to ${highest}`, asked);
  return elementOf('int32');
}
