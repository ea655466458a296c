import type { AbortOptions, DeviceArray, Stream, StridedMemoryView } from '@cuda-ts/core';
import { runSync } from '@cuda-ts/core/steps';
import { runChecked } from './engine/run.js';
import { choleskySteps, luSteps, qrSteps } from './solvers/factorizations.js';
import { eighSteps, svdSteps } from './solvers/spectra.js';
import type { FloatName, RealOf } from './types.js';

/** Options of the functions that take symmetric or Hermitian matrices. */
export interface HermitianOptions {
  /** Reads the upper triangle. By default only the lower is read. */
  readonly upper?: boolean | undefined;
}

/** Options of {@link qr}. */
export interface QrOptions {
  /** `'complete'` makes `q` square. By default it has no more columns than `a`. */
  readonly mode?: 'reduced' | 'complete' | undefined;
}

/** Options of {@link svd}. */
export interface SvdOptions {
  /** If false, `u` and `vh` have one vector for each singular value. By default they are square. */
  readonly fullMatrices?: boolean | undefined;
}

/** What {@link lu} gives. Each array needs closing. */
export interface LuResult<D extends FloatName> {
  /** Row `i` of `l u` is row `permutation[i]` of `a`. */
  permutation: DeviceArray<'int32'>;
  /** Lower triangular, with ones on its diagonal. */
  l: DeviceArray<D>;
  /** Upper triangular. */
  u: DeviceArray<D>;
}

/** What {@link qr} gives. Each array needs closing. */
export interface QrResult<D extends FloatName> {
  /** Its columns are orthonormal. */
  q: DeviceArray<D>;
  /** Upper triangular. */
  r: DeviceArray<D>;
}

/** What {@link eigh} gives. Each array needs closing. */
export interface EighResult<D extends FloatName> {
  /** The smallest first. */
  eigenvalues: DeviceArray<RealOf<D>>;
  /** One in each column, of length 1. */
  eigenvectors: DeviceArray<D>;
}

/** What {@link svd} gives: `a` is `u diag(s) vh`. Each array needs closing. */
export interface SvdResult<D extends FloatName> {
  /** The left singular vectors, one in each column. */
  u: DeviceArray<D>;
  /** The singular values, the largest first. */
  s: DeviceArray<RealOf<D>>;
  /** The conjugates of the right singular vectors, one in each row. */
  vh: DeviceArray<D>;
}

/**
 * The lower triangular `l` for which `a` is `l lᴴ`, or with `upper` the `u` for which it is `uᴴ u`.
 * @throws {@link LinAlgError} with `ERR_NOT_POSITIVE_DEFINITE` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function cholesky<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: HermitianOptions & AbortOptions = {},
): Promise<DeviceArray<D>> {
  return runChecked(choleskySteps(stream, a, options), options) as never;
}

/** The blocking version of {@link cholesky}. */
export function choleskySync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: HermitianOptions = {},
): DeviceArray<D> {
  return runSync(choleskySteps(stream, a, options)) as never;
}

/**
 * Factors matrices of any shape, with partial pivoting. A singular one gives a zero on `u`'s diagonal.
 * @throws {@link LinAlgError} with `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function lu<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: AbortOptions = {},
): Promise<LuResult<D>> {
  return runChecked(luSteps(stream, a, options), options) as never;
}

/** The blocking version of {@link lu}. */
export function luSync<D extends FloatName>(stream: Stream, a: StridedMemoryView<D>): LuResult<D> {
  return runSync(luSteps(stream, a, {})) as never;
}

/**
 * Factors matrices of any shape as `q r`.
 * @throws {@link LinAlgError} with `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function qr<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: QrOptions & AbortOptions = {},
): Promise<QrResult<D>> {
  return runChecked(qrSteps(stream, a, options), options) as never;
}

/** The blocking version of {@link qr}. */
export function qrSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: QrOptions = {},
): QrResult<D> {
  return runSync(qrSteps(stream, a, options)) as never;
}

/**
 * The eigenvalues and eigenvectors of symmetric or Hermitian matrices.
 * @throws {@link LinAlgError} with `ERR_NO_CONVERGENCE` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function eigh<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: HermitianOptions & AbortOptions = {},
): Promise<EighResult<D>> {
  return runChecked(eighSteps(stream, a, options), options) as never;
}

/** The blocking version of {@link eigh}. */
export function eighSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: HermitianOptions = {},
): EighResult<D> {
  return runSync(eighSteps(stream, a, options)) as never;
}

/**
 * The singular value decomposition of matrices of any shape.
 * @throws {@link LinAlgError} with `ERR_NO_CONVERGENCE` or `ERR_NOT_FINITE`.
 * @see docs/math.md#solve-and-factor
 */
export function svd<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: SvdOptions & AbortOptions = {},
): Promise<SvdResult<D>> {
  return runChecked(svdSteps('svd', stream, a, options), options) as never;
}

/** The blocking version of {@link svd}. */
export function svdSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: SvdOptions = {},
): SvdResult<D> {
  return runSync(svdSteps('svd', stream, a, options)) as never;
}

/**
 * Only the singular values of {@link svd}, which is quicker.
 * @see docs/math.md#solve-and-factor
 */
export function svdvals<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
  options: AbortOptions = {},
): Promise<DeviceArray<RealOf<D>>> {
  return runChecked(svdSteps('svdvals', stream, a, options), options) as never;
}

/** The blocking version of {@link svdvals}. */
export function svdvalsSync<D extends FloatName>(
  stream: Stream,
  a: StridedMemoryView<D>,
): DeviceArray<RealOf<D>> {
  return runSync(svdSteps('svdvals', stream, a, {})) as never;
}
