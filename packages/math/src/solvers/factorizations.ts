// The steps of the functions that factor a matrix.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import { checkOneOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import type { View } from '../engine/dtypes.js';
import { transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import { checkFlag, checkMatrices } from './arguments.js';
import {
  geqrf,
  gesvd,
  gesvdj,
  getrf,
  potrf,
  type Singular,
  type Spectrum,
  suitsJacobi,
  syev,
  type Vectors,
} from './lapack.js';
import { Matrices, resultOf } from './matrices.js';
import { type Failure, inSession, type Session } from './session.js';

const indefinite: Failure = {
  code: 'ERR_NOT_POSITIVE_DEFINITE',
  explain: (info) => `is not positive definite, as its first ${info} rows and columns show`,
};

const unconverged: Failure = { code: 'ERR_NO_CONVERGENCE', explain: () => 'did not converge' };

export function* choleskySteps(
  stream: Stream,
  a: unknown,
  options: { upper?: unknown },
): Steps<unknown> {
  checkCall('cholesky', stream, options, ['upper']);
  const matrices = checkMatrices(a, 'square');
  const isUpper = checkFlag('upper', options.upper, false);
  return yield* inSession('cholesky', stream, [matrices], function* (session, [copy]) {
    // The upper factor is the transpose of the lower factor of the transpose.
    const factor = Matrices.from(session, isUpper ? transposed(copy) : copy).keepTriangle(
      'lower',
      'real',
    );
    copy.close();
    yield* factor.checkFinite();
    yield* session.check(yield* potrf(session, factor), indefinite);
    factor.keepTriangle('lower');
    return resultOf(session, isUpper ? factor.memory : factor.view);
  });
}

export function* luSteps(stream: Stream, a: unknown, options: AbortOptions): Steps<unknown> {
  checkCall('lu', stream, options, []);
  return yield* inSession('lu', stream, [checkMatrices(a, 'any')], function* (session, [copy]) {
    const both = Matrices.from(session, copy);
    copy.close();
    yield* both.checkFinite();
    const { pivots } = yield* getrf(session, both);
    const { batch, rows: m, columns: n, count } = both;
    const k = Math.min(m, n);
    const permutation = session.job.result([...batch, m], 'int32');
    session.launch('permutation_of', pivots, count, pivots.dtype === 'int64', k, m, permutation);
    const l = resultOf(
      session,
      Matrices.from(session, both.corner(m, k)).keepTriangle('lower', 'ones').view,
    );
    return { permutation, l, u: resultOf(session, both.keepTriangle('upper').corner(k, n)) };
  });
}

export function* qrSteps(stream: Stream, a: unknown, options: { mode?: unknown }): Steps<unknown> {
  checkCall('qr', stream, options, ['mode']);
  const matrices = checkMatrices(a, 'any');
  const mode = checkOneOf('mode', options.mode ?? 'reduced', ['reduced', 'complete']);
  return yield* inSession('qr', stream, [matrices], function* (session, [copy]) {
    const r = Matrices.from(session, copy);
    copy.close();
    yield* r.checkFinite();
    const k = mode === 'complete' ? r.rows : Math.min(r.rows, r.columns);
    const q = yield* geqrf(session, r, k);
    return {
      q: resultOf(session, q.view),
      r: resultOf(session, r.keepTriangle('upper').corner(k, r.columns)),
    };
  });
}

/**
 * Jacobi's method takes a whole batch of small matrices at once, but gives up on some that are badly
 * conditioned. The batch then goes the slow way, from a new copy.
 */
function* converged<Result extends Spectrum>(
  session: Session,
  copy: () => Matrices,
  method: (matrices: Matrices, isJacobi: boolean) => Steps<Result>,
): Steps<Result> {
  let matrices = copy();
  yield* matrices.checkFinite();
  if (!matrices.isEmpty && suitsJacobi(matrices)) {
    const result = yield* method(matrices, true);
    if (!(yield* session.firstFailure(result.info))) return result;
    matrices = copy();
  }
  const result = yield* method(matrices, false);
  yield* session.check(result.info, unconverged);
  return result;
}

export function* eighSteps(
  name: 'eigh' | 'eigvalsh',
  stream: Stream,
  a: unknown,
  options: { upper?: unknown },
): Steps<unknown> {
  checkCall(name, stream, options, ['upper']);
  const matrices = checkMatrices(a, 'square');
  const isUpper = checkFlag('upper', options.upper, false);
  return yield* inSession(name, stream, [matrices], function* (session, [copy]) {
    const { values, vectors } = yield* converged(
      session,
      () => Matrices.from(session, copy).keepTriangle(isUpper ? 'upper' : 'lower', 'real'),
      function* (each, isJacobi) {
        return {
          ...(yield* syev(session, each, !isUpper, name === 'eigh', isJacobi)),
          vectors: each.view,
        };
      },
    );
    const eigenvalues = resultOf(session, values);
    return name === 'eigh'
      ? { eigenvalues, eigenvectors: resultOf(session, vectors) }
      : eigenvalues;
  });
}

/** The SVD of matrices of any shape, as views of the session's memory. */
export function* decompose(session: Session, a: View, vectors: Vectors): Steps<Singular> {
  const isWide = (a.shape.at(-2) as number) < (a.shape.at(-1) as number);
  const tall = yield* converged(
    session,
    () => Matrices.from(session, isWide ? transposed(a) : a),
    (each, isJacobi) => (isJacobi ? gesvdj : gesvd)(session, each, vectors),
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
