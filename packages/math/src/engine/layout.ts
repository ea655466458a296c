// Where an array's elements lie, which is all that a plan depends on.
import { sizeOf } from '@cuda-ts/core/arguments';
import { dtypes, type Name, type View } from './dtypes.js';

export interface Layout {
  readonly dtype: Name;
  readonly shape: readonly number[];
  /** In elements. */
  readonly strides: readonly number[];
  /** Of its first element, in bytes, up to {@link fullAlignment}. */
  readonly alignment: number;
}

/** Every allocation has it, and the libraries' widest loads need no more. */
export const fullAlignment = 16;

/** The libraries count rows and columns in 32 bits. */
export const mostExtent = 2 ** 31 - 1;

export function showShape(shape: readonly number[]): string {
  return `[${shape.join(', ')}]`;
}

export function layoutOf(view: View): Layout {
  const { dtype, shape, strides } = view;
  return { dtype, shape, strides, alignment: Math.min(view.alignment, fullAlignment) };
}

/** That of a new array. */
export function denseLayout(dtype: Name, shape: readonly number[]): Layout {
  const strides = shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));
  return { dtype, shape, strides, alignment: fullAlignment };
}

/** A field of a packed struct may lie at any byte, where a GPU cannot load it. */
export function isLoadable({ dtype, strides, alignment }: Layout): boolean {
  return alignment >= dtypes[dtype].size && strides.every(Number.isInteger);
}

/** Its strides when it is broadcast to `shape`. An axis of extent 1 has none. */
export function stridesIn(shape: readonly number[], layout: Layout): number[] {
  const added = shape.length - layout.shape.length;
  return shape.map((_, axis) =>
    (layout.shape[axis - added] ?? 1) === 1 ? 0 : (layout.strides[axis - added] as number),
  );
}

/** One axis of several arrays. */
export interface Axis {
  readonly extent: number;
  readonly strides: readonly number[];
}

/** Drops the axes of extent 1, and joins neighbours that are evenly spaced in every array. */
export function joinAxes(
  shape: readonly number[],
  ...stridesOfEach: (readonly number[])[]
): Axis[] {
  const axes: Axis[] = [];
  shape.forEach((extent, axis) => {
    if (extent === 1) return;
    const strides = stridesOfEach.map((each) => each[axis] as number);
    const outer = axes.at(-1);
    const continues = outer?.strides.every((stride, i) => stride === extent * (strides[i] ?? 0));
    axes.push({ extent: continues ? extent * (axes.pop() as Axis).extent : extent, strides });
  });
  return axes;
}

/** The distances between a matrix's rows and between its columns, in elements. */
export type Spacing = readonly [down: number, across: number];

/** That of a column-major matrix, or false if it is none. */
export function leadingDimension(
  rows: number,
  columns: number,
  [down, across]: Spacing,
): number | false {
  if (rows > 1 && down !== 1) return false;
  return columns === 1 ? rows : across >= rows && across <= mostExtent && across;
}

/** The same for a row-major matrix. */
export function rowMajor(rows: number, columns: number, [down, across]: Spacing): number | false {
  return leadingDimension(columns, rows, [across, down]);
}

export function pick<T>(items: readonly T[], indices: readonly number[]): T[] {
  return indices.map((index) => items[index] as T);
}

/** Swaps the last two. */
export function swapLast<T>(items: readonly T[]): T[] {
  return [...items.slice(0, -2), ...items.slice(-2).reverse()];
}

export function transposed<D extends Name>(view: View<D>): View<D> {
  return view.permute(swapLast([...view.shape.keys()]));
}

/** The part of a view that has this shape and starts at its first element. */
export function cropped<D extends Name>(view: View<D>, shape: readonly number[]): View<D> {
  return view.slice(...shape.map((stop) => ({ stop })));
}

const keys = new WeakMap<View, string>();

/** The same text for all views of one layout. */
export function keyOf(view: View | undefined): string {
  if (!view) return '';
  let key = keys.get(view);
  if (key === undefined) {
    const strides = view.isContiguous() ? '' : view.byteStrides.join();
    key = `${view.dtype}[${view.shape.join()}]${strides}@${Math.min(view.alignment, fullAlignment)}`;
    keys.set(view, key);
  }
  return key;
}
