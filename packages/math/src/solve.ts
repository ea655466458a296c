import type { AbortOptions, DeviceArray, Stream, StridedMemoryView } from '@cuda-ts/core';
import { runSync } from '@cuda-ts/core/steps';
import { runChecked } from './engine/run.js';
import { lstsqSteps } from './solvers/least-squares.js';
import { inverseSteps, solveSteps, triangularSteps } from './solvers/systems.js';
import type { FloatName, RealOf } from './types.js';

/** Options of {@link solveTriangular}. */
export interface TriangularOptions {
  /** Whether `a` is its lower triangle or its upper. The other is not read. */
  readonly lower: boolean;
  /** Takes the diagonal to be ones, without reading it. */
  readonly unitDiagonal?: boolean | undefined;
}

/** Options of {@link lstsq}. */
export interface LstsqOptions {
  /**
   * A singular value counts as zero unless it exceeds this part of the largest. By default that is
   * `Number.EPSILON` times the longer side of `a`.
   */
  readonly rcond?: number | undefined;
}

/** What {@link lstsq} gives. Each array needs closing. */
export interface LstsqResult<D extends FloatName> {
  /** Of the best solutions, the shortest. */
  x: DeviceArray<D>;
  /** That of each matrix of `a`. */
  rank: DeviceArray<'int32'>;
  /** Those of `a`, the largest first. */
  singularValues: DeviceArray<RealOf<D>>;
}

/**
 * Solves `a x = b` for square matrices. `b` is a vector, or matrices whose batch broadcasts with `a`'s.
 * @example
 * ```ts
 * const x = await solve(stream, a, b);
 * ```
 * @throws {@link LinAlgError} with `ERR_SINGULAR_MATRIX` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function solve<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  b: StridedMemoryView<NoInfer<D>>,
  options: AbortOptions = {},
): Promise<DeviceArray<D>> {
  return runChecked(solveSteps(stream, a, b, options), options) as never;
}

/** The blocking version of {@link solve}. */
export function solveSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  b: StridedMemoryView<NoInfer<D>>,
): DeviceArray<D> {
  return runSync(solveSteps(stream, a, b, {})) as never;
}

/**
 * The inverse of square matrices. To multiply by it, {@link solve} is quicker and more accurate.
 * @throws {@link LinAlgError} with `ERR_SINGULAR_MATRIX` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function inverse<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: AbortOptions = {},
): Promise<DeviceArray<D>> {
  return runChecked(inverseSteps(stream, a, options), options) as never;
}

/** The blocking version of {@link inverse}. */
export function inverseSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
): DeviceArray<D> {
  return runSync(inverseSteps(stream, a, {})) as never;
}

/**
 * As {@link solve}, for triangular matrices.
 * @throws {@link LinAlgError} with `ERR_SINGULAR_MATRIX` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function solveTriangular<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  b: StridedMemoryView<NoInfer<D>>,
  options: TriangularOptions & AbortOptions,
): Promise<DeviceArray<D>> {
  return runChecked(triangularSteps(stream, a, b, options), options) as never;
}

/** The blocking version of {@link solveTriangular}. */
export function solveTriangularSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  b: StridedMemoryView<NoInfer<D>>,
  options: TriangularOptions,
): DeviceArray<D> {
  return runSync(triangularSteps(stream, a, b, options)) as never;
}

/**
 * The `x` for which `a x` is nearest to `b`, for matrices of any shape and rank. It works in double precision.
 * @throws {@link LinAlgError} with `ERR_NO_CONVERGENCE` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function lstsq<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  b: StridedMemoryView<NoInfer<D>>,
  options: LstsqOptions & AbortOptions = {},
): Promise<LstsqResult<D>> {
  return runChecked(lstsqSteps(stream, a, b, options), options) as never;
}

/** The blocking version of {@link lstsq}. */
export function lstsqSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  b: StridedMemoryView<NoInfer<D>>,
  options: LstsqOptions = {},
): LstsqResult<D> {
  return runSync(lstsqSteps(stream, a, b, options)) as never;
}
