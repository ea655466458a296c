import { inspect } from 'node:util';
import type { DeviceArray, WorkTarget } from '@cuda-ts/core';
import { checkTarget, closedError, wrongType } from '@cuda-ts/core/arguments';
import { withJob } from '../engine/job.js';
import { launchOver } from '../engine/kernels.js';
import { showShape } from '../engine/layout.js';
import type { FloatName } from '../types.js';
import { Csr } from './csr.js';

/**
 * A {@link SparseMatrix} or its transpose, for {@link matmul}. It is valid until the matrix is closed.
 * @see docs/math.md#use-sparse-matrices
 */
export class SparseView<out D extends FloatName = FloatName> {
  /** Its rows and columns. */
  readonly shape: readonly [number, number];
  /** @internal */
  readonly csr: Csr;
  /** @internal */
  readonly isTransposed: boolean;

  /** @hidden */
  constructor(csr: unknown, isTransposed = false) {
    if (!(csr instanceof Csr))
      throw wrongType('A sparse matrix', 'made by SparseMatrix.fromTriplets() or fromCsr()', csr);
    [this.csr, this.isTransposed] = [csr, isTransposed];
    this.shape = Object.freeze(isTransposed ? [csr.columns, csr.rows] : [csr.rows, csr.columns]);
  }

  /** The type of its values. */
  get dtype(): D {
    return this.csr.values.dtype as D;
  }

  /** The number of values that it stores, with duplicates counted once. Zeros that were given count. */
  get nnz(): number {
    return this.csr.values.size;
  }

  /** Whether the matrix has been closed. */
  get closed(): boolean {
    return this.csr.values.closed;
  }

  /** Swaps rows and columns, without a copy and without conjugating. */
  transpose(): SparseView<D> {
    if (this.closed) throw closedError('The sparse matrix');
    return new SparseView(this.csr, !this.isTransposed);
  }

  /** Queues the making of an ordinary array with the same elements. */
  toDense(target: WorkTarget): DeviceArray<D> {
    checkTarget('toDense', target);
    if (this.closed) throw closedError('The sparse matrix');
    const { values, indices, offsets, rows, kernels } = this.csr;
    const strides = this.isTransposed ? [1, this.shape[1]] : [this.shape[1], 1];
    return withJob(target, (job) => {
      const dense = job.result(this.shape, this.dtype);
      target.fill(dense.buffer, 0);
      const args = [values, values.size, indices, offsets, rows, dense, ...strides];
      launchOver(target, kernels.getKernel('to_dense'), values.size, ...args);
      return dense;
    });
  }

  /** @internal */
  [inspect.custom](): string {
    const notes = `${this.nnz} stored${this.closed ? ', closed' : ''}`;
    return `${this.constructor.name}<${this.dtype}> ${showShape(this.shape)} (${notes})`;
  }
}
