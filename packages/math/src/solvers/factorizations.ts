// The steps of cholesky, lu and qr.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import { checkOneOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import { checkFlag, checkMatrices } from './arguments.js';
import { indefinite, overflowed } from './error.js';
import { findPermutation, geqrf, getrf, orgqr, potrf } from './lapack.js';
import { Matrices, resultOfPart } from './matrices.js';
import { inSession } from './session.js';

export function* choleskySteps(
  stream: Stream,
  a: unknown,
  options: { upper?: unknown },
): Steps<unknown> {
  checkCall('cholesky', stream, options, ['upper']);
  const matrices = checkMatrices(a, 'square');
  const isUpper = checkFlag('upper', options.upper, false);
  return yield* inSession(
    stream,
    { name: 'cholesky', inputs: [matrices] },
    function* (session, [given]) {
      // The upper factor is the transpose of the lower factor of the transpose.
      const source = isUpper ? transposed(given) : given;
      const factor = yield* Matrices.checked(session, source, {
        triangle: 'lower',
        diagonal: 'real',
      });
      // The batched form does not report a pivot that is NaN.
      const info = factor.checkDiagonal(yield* potrf(session, factor));
      const triangle = isUpper ? 'upper' : 'lower';
      const result = resultOfPart(session, isUpper ? factor.memory : factor.view, { triangle });
      yield* session.check(info, indefinite);
      return result;
    },
  );
}

export function* luSteps(stream: Stream, a: unknown, options: AbortOptions): Steps<unknown> {
  checkCall('lu', stream, options, []);
  const matrices = checkMatrices(a, 'any');
  return yield* inSession(stream, { name: 'lu', inputs: [matrices] }, function* (session, [given]) {
    const factors = yield* getrf(session, yield* Matrices.checked(session, given), true);
    const { both } = factors;
    const { batch, rows: m, columns: n } = both;
    const k = Math.min(m, n);
    const [permutation, info] = [session.job.result([...batch, m], 'int32'), session.newInfo()];
    findPermutation(session, factors, permutation);
    const l = resultOfPart(session, both.corner(m, k), {
      triangle: 'lower',
      diagonal: 'ones',
      info,
    });
    const u = resultOfPart(session, both.corner(k, n), { triangle: 'upper', info });
    yield* session.check(info, overflowed);
    return { permutation, l, u };
  });
}

export function* qrSteps(stream: Stream, a: unknown, options: { mode?: unknown }): Steps<unknown> {
  checkCall('qr', stream, options, ['mode']);
  const matrices = checkMatrices(a, 'any');
  const mode = checkOneOf('mode', options.mode ?? 'reduced', ['reduced', 'complete']);
  return yield* inSession(stream, { name: 'qr', inputs: [matrices] }, function* (session, [given]) {
    const both = yield* Matrices.checked(session, given);
    const k = mode === 'complete' ? both.rows : Math.min(both.rows, both.columns);
    const tau = yield* geqrf(session, both);
    const info = session.newInfo();
    const r = resultOfPart(session, both.corner(k, both.columns), { triangle: 'upper', info });
    const q = resultOfPart(session, (yield* orgqr(session, both, tau, k)).view, { info });
    yield* session.check(info, overflowed);
    return { q, r };
  });
}
