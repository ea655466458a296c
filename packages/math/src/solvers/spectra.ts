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
  syev,
  type Vectors,
} from './iterative.js';
import { Matrices, resultOf } from './matrices.js';
import { type Failure, type Info, inSession, type Session } from './session.js';

const unconverged: Failure = { code: 'ERR_NO_CONVERGENCE', explain: () => 'did not converge' };

/** It destroys the matrices. `failed` tells on which of them the method before it failed. */
type Method<Result> = (matrices: Matrices, failed: Info | undefined) => Steps<Result>;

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
  for (let failed: Info | undefined; ; matrices = copy()) {
    session.launch('normalize', matrices.memory, size, each, exponents);
    const result = yield* (methods.shift() as Method<Result>)(matrices, failed);
    const { values, info } = result;
    session.launch('restore_scale', values, values.size, values.shape.at(-1), exponents);
    if (methods.length === 0) yield* session.check(info, unconverged);
    if (methods.length === 0 || !(yield* session.firstFailure(info))) return result;
    failed = info;
    matrices.memory.close();
  }
}

type Eigenpairs = Spectrum & { readonly vectors: Matrices };

/**
 * cuSOLVER's syevd reports success with vectors that are not orthonormal if a column's squares
 * underflow on its way, as they do for some matrices of all ones. That shows in their lengths. Noise
 * as small as the rounding of the largest element then keeps the columns from vanishing.
 */
function eigenpairs(session: Session, a: View, isLower: boolean): Steps<Eigenpairs> {
  function* solve(vectors: Matrices, isJacobi: boolean): Steps<Eigenpairs> {
    return { ...(yield* syev(session, vectors, isLower, isJacobi)), vectors };
  }
  function* checked(matrices: Matrices, leeway: number): Steps<Eigenpairs> {
    const result = yield* solve(matrices, false);
    const { memory, count, rows } = matrices;
    const roundings = leeway * (16 + 4 * Math.sqrt(rows));
    session.launch('find_not_unit', memory, count * rows, rows, roundings, result.info);
    return result;
  }
  return converged(
    session,
    () => Matrices.from(session, a).keepTriangle(isLower ? 'lower' : 'upper', 'real'),
    (matrices) => solve(matrices, true),
    (matrices) => checked(matrices, 1),
    (matrices, failed) => {
      session.launch(
        'add_noise',
        matrices.memory,
        matrices.memory.size,
        matrices.rows ** 2,
        failed,
      );
      return checked(matrices, 16);
    },
  );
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
