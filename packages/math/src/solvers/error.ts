/** Why a solver refused a matrix. */
export type LinAlgCode =
  'ERR_SINGULAR_MATRIX' | 'ERR_NOT_POSITIVE_DEFINITE' | 'ERR_NO_CONVERGENCE' | 'ERR_NOT_FINITE';

/**
 * A matrix that a solver cannot work with. Nothing is lost: the inputs are unchanged, and the stream
 * goes on.
 * @see docs/math.md#solve-and-factor
 */
export class LinAlgError extends Error {
  /** The reason, to branch on. */
  readonly code: LinAlgCode;
  /** The first such matrix is `a.slice(...batchIndex)`. This is empty if `a` is one matrix. */
  readonly batchIndex: readonly number[];

  /** @hidden */
  constructor(code: LinAlgCode, message: string, batchIndex: readonly number[]) {
    super(message);
    this.name = 'LinAlgError';
    this.code = code;
    this.batchIndex = batchIndex;
  }
}
