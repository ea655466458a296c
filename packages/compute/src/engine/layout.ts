// Fills in the `Layout` of layout.cuh.
import { array, StridedMemoryView } from '@cuda-ts/core';
import type { Expression, View } from './expression.js';

/** An axis of several arrays. */
export interface Axis {
  readonly extent: number;
  readonly byteStrides: readonly number[];
}

/**
 * Room for that many axes is compiled in. Axes of extent 1 are dropped, so no array has more than 53.
 * The usual layout is small, since a launch copies all of it.
 */
export function mostAxesFor(shape: readonly number[]): number {
  return shape.length <= 6 ? 6 : 53;
}

/** The strides of a view that is broadcast to `shape`. */
export function stridesIn(shape: readonly number[], view: View): number[] {
  const { shape: own, byteStrides } = view;
  const added = shape.length - own.length;
  return shape.map((_, axis) =>
    (own[axis - added] ?? 1) === 1 ? 0 : (byteStrides[axis - added] as number),
  );
}

export function axesOf(shape: readonly number[], strides: readonly (readonly number[])[]): Axis[] {
  return shape.map((extent, axis) => ({
    extent,
    byteStrides: strides.map((each) => each[axis] as number),
  }));
}

/** Those of views that are broadcast to `shape`, in `order` if that is given. */
export function axesIn(
  views: readonly View[],
  shape: readonly number[],
  order?: readonly number[],
): Axis[] {
  const axes = axesOf(
    shape,
    views.map((view) => stridesIn(shape, view)),
  );
  return order ? order.map((axis) => axes[axis] as Axis) : axes;
}

/** Joins the axes that are evenly spaced in every array, and puts the fastest first. */
function merged(axes: readonly Axis[]): Axis[] {
  const kept: Axis[] = [];
  for (const axis of axes.toReversed()) {
    if (axis.extent === 1) continue;
    const last = kept.at(-1);
    const continues = last?.byteStrides.every(
      (stride, slot) => stride * last.extent === axis.byteStrides[slot],
    );
    if (last && continues) kept[kept.length - 1] = { ...last, extent: last.extent * axis.extent };
    else kept.push(axis);
  }
  return kept;
}

/** For `divide` in common.cuh. */
export function reciprocalOf(divisor: number): bigint {
  return 0xffff_ffff_ffff_ffffn / BigInt(Math.max(divisor, 1));
}

function structOver(words: BigInt64Array, readonly: boolean): View {
  return StridedMemoryView.from(words.buffer, {
    dtype: array('int64', words.length),
    shape: [],
    readonly,
  });
}

/** How the arrays of one kernel are walked. */
export class Layout {
  readonly #slots: number;
  /** A launch copies them, so they can be written anew at once. */
  readonly #words: BigInt64Array;
  readonly #view: View;
  /** The argument for contiguous arrays. */
  readonly contiguous: View;
  /** What the program must define. */
  readonly constants: { readonly slots: number; readonly most_axes: number };

  constructor(slots: number, mostAxes: number) {
    this.#slots = slots;
    this.#words = new BigInt64Array(1 + mostAxes * (2 + slots));
    this.#view = structOver(this.#words, false);
    this.contiguous = structOver(this.#words.slice(), true);
    this.constants = { slots, most_axes: mostAxes };
  }

  /** The argument for axes in the order of the walk. It is valid until the next call. */
  strided(axes: readonly Axis[]): View {
    const isEmpty = axes.some(({ extent }) => extent === 0);
    const kept = isEmpty ? [] : merged(axes);
    if (kept.length === 0) kept.push({ extent: 1, byteStrides: [] });
    const words = this.#words;
    let next = 0;
    words[next++] = BigInt(kept.length);
    for (const { extent, byteStrides } of kept) {
      words[next++] = BigInt(extent);
      words[next++] = reciprocalOf(extent);
      for (let slot = 0; slot < this.#slots; slot++) words[next++] = BigInt(byteStrides[slot] ?? 0);
    }
    return this.#view;
  }

  /** The same for an input and perhaps an output, with their axes in `order` if that is given. */
  of({ shape, arrays }: Expression, order?: readonly number[], output?: View): View {
    const views = output ? [...arrays, output] : arrays;
    if (isContiguous(views, shape, order)) return this.contiguous;
    return this.strided(axesIn(views, shape, order));
  }
}

/** Whether a walk meets each view's elements one after another. */
function isContiguous(
  views: readonly View[],
  shape: readonly number[],
  order?: readonly number[],
): boolean {
  for (const { shape: own, byteStrides, itemSize } of views) {
    const added = shape.length - own.length;
    for (let i = shape.length - 1, expected = itemSize; i >= 0; i--) {
      const axis = order ? (order[i] as number) : i;
      const extent = shape[axis] as number;
      if (extent === 1) continue;
      if (axis < added || own[axis - added] !== extent || byteStrides[axis - added] !== expected)
        return false;
      expected *= extent;
    }
  }
  return true;
}
