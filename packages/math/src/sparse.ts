import type { AbortOptions, Stream, StridedMemoryView } from '@cuda-ts/core';
import { runSync, type Steps } from '@cuda-ts/core/steps';
import { checkCall, runChecked } from './engine/run.js';
import { checkSource } from './sparse/arguments.js';
import { build } from './sparse/build.js';
import { SparseView } from './sparse/view.js';
import type { FloatName } from './types.js';

/** Indices on the host or the device. */
export type SparseIndices =
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | StridedMemoryView<`${'int' | 'uint'}${32 | 64}`>;

/** Values on the host or the device. Complex ones on the host come as a view. */
export type SparseValues = Float32Array | Float64Array | StridedMemoryView<FloatName>;

/** The dtype of some {@link SparseValues}. */
export type DTypeOfValues<Values extends SparseValues> =
  Values extends StridedMemoryView<infer D extends FloatName>
    ? D
    : Values extends Float32Array
      ? 'float32'
      : 'float64';

/** What both forms of a sparse matrix's entries have. */
export interface SparseEntries<Values extends SparseValues> {
  /** The column of each value. */
  readonly columns: SparseIndices;
  /** Those at the same place are summed. */
  readonly values: Values;
  /** The numbers of rows and of columns. */
  readonly shape: readonly [number, number];
}

/** A sparse matrix's entries in any order, as SciPy's `coo_array` has them. */
export interface Triplets<Values extends SparseValues> extends SparseEntries<Values> {
  /** The row of each value. */
  readonly rows: SparseIndices;
}

/** A sparse matrix's entries row by row, as SciPy's `csr_array` has them. */
export interface CompressedRows<Values extends SparseValues> extends SparseEntries<Values> {
  /** Row `i` has the values from `rowOffsets[i]` to before `rowOffsets[i + 1]`. */
  readonly rowOffsets: SparseIndices;
}

function* make<D extends FloatName>(
  name: 'fromTriplets' | 'fromCsr',
  stream: Stream,
  data: unknown,
  options: AbortOptions,
): Steps<SparseMatrix<D>> {
  checkCall(name, stream, options, []);
  const source = checkSource(name, name === 'fromCsr' ? 'rowOffsets' : 'rows', data);
  return new SparseMatrix(yield* build(stream, source));
}

/**
 * A matrix that stores only some of its elements, in device memory that it owns. It cannot be changed.
 * @example
 * ```ts
 * const s = await SparseMatrix.fromTriplets(stream, {
 *   rows: Int32Array.of(0, 1),
 *   columns: Int32Array.of(2, 0),
 *   values: Float32Array.of(5, 7),
 *   shape: [2, 3],
 * });
 * const y = matmul(stream, s, x);
 * ```
 * @see docs/math.md#use-sparse-matrices
 */
export class SparseMatrix<out D extends FloatName = FloatName> extends SparseView<D> {
  /**
   * Checks, sorts and merges the entries on the GPU. Leave host arrays alone until the promise settles.
   * @throws `ERR_OUT_OF_RANGE`, naming the first index that lies outside `shape`.
   */
  static fromTriplets<Values extends SparseValues>(
    stream: Stream,
    triplets: Triplets<Values>,
    options: AbortOptions = {},
  ): Promise<SparseMatrix<DTypeOfValues<Values>>> {
    return runChecked(make('fromTriplets', stream, triplets, options), options);
  }

  /** The blocking version of {@link fromTriplets}. */
  static fromTripletsSync<Values extends SparseValues>(
    stream: Stream,
    triplets: Triplets<Values>,
  ): SparseMatrix<DTypeOfValues<Values>> {
    return runSync(make('fromTriplets', stream, triplets, {}));
  }

  /** As {@link fromTriplets}, from compressed rows. A row's columns need not be in order. */
  static fromCsr<Values extends SparseValues>(
    stream: Stream,
    rows: CompressedRows<Values>,
    options: AbortOptions = {},
  ): Promise<SparseMatrix<DTypeOfValues<Values>>> {
    return runChecked(make('fromCsr', stream, rows, options), options);
  }

  /** The blocking version of {@link fromCsr}. */
  static fromCsrSync<Values extends SparseValues>(
    stream: Stream,
    rows: CompressedRows<Values>,
  ): SparseMatrix<DTypeOfValues<Values>> {
    return runSync(make('fromCsr', stream, rows, {}));
  }

  /** Frees it once the work that was queued with it is over. */
  close(): void {
    this.csr.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }
}
