import { sizeOf } from '@cuda-ts/core/arguments';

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

/** What a positive `info` means. */
export interface Failure {
  readonly code: LinAlgCode;
  readonly explain: (info: number) => string;
}

export const notFinite: Failure = {
  code: 'ERR_NOT_FINITE',
  explain: () => 'has a NaN or an infinity',
};

export const overflowed: Failure = {
  code: 'ERR_NOT_FINITE',
  explain: () => 'has factors that overflow',
};

export const singular: Failure = {
  code: 'ERR_SINGULAR_MATRIX',
  explain: (info) => `is singular: its pivot in column ${info - 1} is zero or out of range`,
};

export const indefinite: Failure = {
  code: 'ERR_NOT_POSITIVE_DEFINITE',
  explain: (info) => `is not positive definite, as its first ${info} rows and columns show`,
};

export const unconverged: Failure = {
  code: 'ERR_NO_CONVERGENCE',
  explain: () => 'did not converge',
};

/** The error of the solver `name` for the matrix at `position` of a flattened batch. */
export function failureAt(
  name: string,
  batch: readonly number[],
  position: number,
  { code, explain }: Failure,
  info: number,
): LinAlgError {
  const index = batch.map(
    (extent, axis) => Math.floor(position / sizeOf(batch.slice(axis + 1))) % extent,
  );
  const matrix = index.length > 0 ? `a[${index.join(', ')}]` : 'a';
  return new LinAlgError(code, `${name} failed: ${matrix} ${explain(info)}`, index);
}
