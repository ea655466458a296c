// Decides how a transform of a view becomes one plan of cuFFT, and what has to be copied. It calls nothing.
import { sizeOf } from '@cuda-ts/core/arguments';
import { complexOf, dtypes } from '../engine/dtypes.js';
import { denseLayout, isLoadable, joinAxes, type Layout, pick } from '../engine/layout.js';
import type { FloatName } from '../types.js';

/** From complex to complex, from real to complex, or back. */
export type Kind = 'c2c' | 'r2c' | 'c2r';

export interface Transform {
  readonly kind: Kind;
  /** The last is the one that a real transform halves. */
  readonly axes: readonly number[];
  /** Those of the signal, along `axes`. */
  readonly lengths: readonly number[];
  /** What the library reads, which the input is cut or padded to. */
  readonly input: { readonly dtype: FloatName; readonly shape: readonly number[] };
  readonly output: { readonly dtype: FloatName; readonly shape: readonly number[] };
}

/** One side in cuFFT's advanced layout. */
export interface Embedding {
  readonly dtype: FloatName;
  readonly extents: readonly number[];
  readonly stride: number;
  readonly distance: number;
}

/** All that makes a plan. */
export interface Geometry {
  readonly lengths: readonly number[];
  readonly input: Embedding;
  readonly output: Embedding;
  readonly batchCount: number;
}

export interface Route {
  /** The order of a contiguous copy's axes: the batch's, and then the signal's. */
  readonly order: readonly number[];
  readonly copiesInput: boolean;
  readonly copiesOutput: boolean;
  readonly geometry: Geometry;
}

/** Undefined if cuFFT cannot address it. `layout` has its axes in the order of a copy. */
function embeddingOf(layout: Layout, rank: number): Embedding | undefined {
  const dtype = layout.dtype as FloatName;
  // Even real data is read in pairs.
  if (!isLoadable(layout) || layout.alignment < dtypes[complexOf(dtype)].size) return undefined;
  const [shape, strides] = [layout.shape.slice(-rank), layout.strides.slice(-rank)];
  if (shape.at(-1) === 1) strides[rank - 1] = 1;
  const extents = shape.map((extent, i) =>
    i === 0 ? extent : (strides[i - 1] as number) / (strides[i] as number),
  );
  const stride = strides.at(-1) as number;
  const batch = joinAxes(layout.shape.slice(0, -rank), layout.strides);
  const distance = batch[0]?.strides[0] ?? sizeOf(extents) * stride;
  const isNested = extents.every(
    (extent, i) => Number.isInteger(extent) && extent >= (shape[i] as number),
  );
  return isNested && batch.length <= 1 && stride > 0 && distance > 0
    ? { dtype, extents, stride, distance }
    : undefined;
}

/** `input` is undefined if it has to be copied whatever its layout. */
export function planRoute(transform: Transform, input: Layout | undefined, output: Layout): Route {
  const { kind, axes, lengths } = transform;
  const lengthOf = (axis: number): number => lengths[axes.indexOf(axis)] as number;
  // A transform of length 1 changes nothing, and the order of complex ones does not matter.
  const ascending = (some: readonly number[]): number[] =>
    some.filter((axis) => lengthOf(axis) > 1).sort((a, b) => a - b);
  const signal =
    kind === 'c2c' ? ascending(axes) : [...ascending(axes.slice(0, -1)), ...axes.slice(-1)];
  if (signal.length === 0) signal.push(...axes.slice(-1));
  const batch = [...output.shape.keys()].filter((axis) => !signal.includes(axis));
  const order = [...batch, ...signal];

  const direct = (layout: Layout | undefined, shape: readonly number[]): Embedding | undefined =>
    layout &&
    embeddingOf(
      { ...layout, shape: pick(shape, order), strides: pick(layout.strides, order) },
      signal.length,
    );
  const copied = ({ dtype, shape }: Transform['input']): Embedding =>
    embeddingOf(denseLayout(dtype, pick(shape, order)), signal.length) as Embedding;
  const [from, to] = [direct(input, transform.input.shape), direct(output, output.shape)];
  return {
    order,
    copiesInput: !from,
    copiesOutput: !to,
    geometry: {
      lengths: signal.map(lengthOf),
      input: from ?? copied(transform.input),
      output: to ?? copied(transform.output),
      batchCount: sizeOf(pick(output.shape, batch)),
    },
  };
}
