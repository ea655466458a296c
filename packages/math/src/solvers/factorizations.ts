// The steps of cholesky, lu and qr.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import { checkOneOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import { checkFlag, checkMatrices } from './arguments.js';
import { geqrf, getrf, potrf } from './lapack.js';
import { Matrices, resultOf } from './matrices.js';
import { type Failure, inSession } from './session.js';

const indefinite: Failure = {
  code: 'ERR_NOT_POSITIVE_DEFINITE',
  explain: (info) => `is not positive definite, as its first ${info} rows and columns show`,
};

const overflowed: Failure = { code: 'ERR_NOT_FINITE', explain: () => 'has factors that overflow' };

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
    // The batched form does not report a pivot that is NaN.
    yield* session.check(factor.checkDiagonal(yield* potrf(session, factor)), indefinite);
    factor.keepTriangle('lower');
    return resultOf(session, isUpper ? factor.memory : factor.view);
  });
}

export function* luSteps(stream: Stream, a: unknown, options: AbortOptions): Steps<unknown> {
  checkCall('lu', stream, options, []);
  return yield* inSession('lu', stream, [checkMatrices(a, 'any')], function* (session, [copy]) {
    const { both, pivots } = yield* getrf(session, copy, true);
    copy.close();
    yield* both.checkFinite(overflowed);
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
    yield* r.checkFinite(overflowed);
    return {
      q: resultOf(session, q.view),
      r: resultOf(session, r.keepTriangle('upper').corner(k, r.columns)),
    };
  });
}
