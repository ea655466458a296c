// The steps of eigh and svd, whose methods need watching.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import type { View } from '../engine/dtypes.js';
import { transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import { checkFlag, checkMatrices } from './arguments.js';
import {
  gesvd,
  gesvdj,
  type Singular,
  type Spectrum,
  suitsJacobi,
  syevd,
  syevj,
  syevjBatched,
  type Vectors,
} from './iterative.js';
import { Matrices, resultOf } from './matrices.js';
import { type Failure, inSession, type Session } from './session.js';

const unconverged: Failure = { code: 'ERR_NO_CONVERGENCE', explain: () => 'did not converge' };

/** It destroys the matrices. */
type Method<Result> = (matrices: Matrices) => Steps<Result>;

/**
 * Tries each method on a new copy, until one succeeds on the whole batch. Jacobi's comes first where
 * it can take the batch at once, but gives up on some matrices that are badly conditioned.
 */
function* converged<Result extends Spectrum>(
  session: Session,
  copy: () => Matrices,
  jacobi: Method<Result>,
  ...others: Method<Result>[]
): Steps<Result> {
  let matrices = copy();
  yield* matrices.checkFinite();
  // cuSOLVER's SVD loses digits on small numbers, so each matrix is brought near 1 by a power of two.
  const [exponents, each] = [matrices.newInfo(), matrices.rows * matrices.columns];
  const { size } = matrices.memory;
  session.launch('find_exponents', matrices.memory, size, each, exponents);
  const methods = suitsJacobi(matrices) ? [jacobi, ...others] : others;
  for (; ; matrices = copy()) {
    session.launch('normalize', matrices.memory, size, each, exponents);
    const result = yield* (methods.shift() as Method<Result>)(matrices);
    const { values, info } = result;
    session.launch('restore_scale', values, values.size, values.shape.at(-1), exponents);
    if (methods.length === 0) yield* session.check(info, unconverged);
    if (methods.length === 0 || !(yield* session.firstFailure(info))) return result;
    matrices.memory.close();
  }
}

type Eigenpairs = Spectrum & { readonly vectors: Matrices };

/**
 * cuSOLVER's syevd reports success with vectors that are not orthonormal if a column's squares
 * underflow on its way, as they do for some matrices of all ones. That shows in their lengths.
 * Jacobi's method is slower, and has no such step.
 */
function eigenpairs(session: Session, a: View, isLower: boolean): Steps<Eigenpairs> {
  const by = (method: typeof syevd): Method<Eigenpairs> =>
    function* (vectors) {
      const spectrum = yield* method(session, vectors, isLower);
      const { memory, count, rows } = vectors;
      if (method === syevd)
        session.launch('find_not_unit', memory, count * rows, rows, spectrum.info);
      return { ...spectrum, vectors };
    };
  const copy = (): Matrices =>
    Matrices.from(session, a).keepTriangle(isLower ? 'lower' : 'upper', 'real');
  return converged(session, copy, by(syevjBatched), by(syevd), by(syevj));
}

export function* eighSteps(
  stream: Stream,
  a: unknown,
  options: { upper?: unknown },
): Steps<unknown> {
  checkCall('eigh', stream, options, ['upper']);
  const matrices = checkMatrices(a, 'square');
  const isUpper = checkFlag('upper', options.upper, false);
  return yield* inSession('eigh', stream, [matrices], function* (session, [copy]) {
    const { values, vectors } = yield* eigenpairs(session, copy, !isUpper);
    return {
      eigenvalues: resultOf(session, values),
      eigenvectors: resultOf(session, vectors.view),
    };
  });
}

/** The SVD of matrices of any shape, as views of the session's memory. */
export function* decompose(session: Session, a: View, vectors: Vectors): Steps<Singular> {
  const isWide = (a.shape.at(-2) as number) < (a.shape.at(-1) as number);
  const tall = yield* converged(
    session,
    () => Matrices.from(session, isWide ? transposed(a) : a),
    (matrices) => gesvdj(session, matrices, vectors),
    (matrices) => gesvd(session, matrices, vectors),
  );
  return isWide ? { ...tall, u: transposed(tall.vh), vh: transposed(tall.u) } : tall;
}

export function* svdSteps(
  name: 'svd' | 'svdvals',
  stream: Stream,
  a: unknown,
  options: AbortOptions & { fullMatrices?: unknown },
): Steps<unknown> {
  checkCall(name, stream, options, name === 'svd' ? ['fullMatrices'] : []);
  const matrices = checkMatrices(a, 'any');
  const extent = checkFlag('fullMatrices', options.fullMatrices, true) ? 'full' : 'reduced';
  return yield* inSession(name, stream, [matrices], function* (session, [copy]) {
    const { values, u, vh } = yield* decompose(session, copy, name === 'svd' ? extent : 'none');
    const s = resultOf(session, values);
    return name === 'svd' ? { u: resultOf(session, u), s, vh: resultOf(session, vh) } : s;
  });
}
