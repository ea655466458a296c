// The steps of the functions that solve `a x = b`.
import type { AbortOptions, DeviceArray, Stream } from '@cuda-ts/core';
import { checkBoolean, outOfRange, wrongType } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { realOf, type View } from '../engine/dtypes.js';
import { sizeOf, transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import { checkSettings } from '../matmul/arguments.js';
import { prepareDense, queueDense } from '../matmul/dense.js';
import type { FloatName } from '../types.js';
import { checkFlag, checkMatrices, checkRightHandSides } from './arguments.js';
import { getrf, getrs, trsm } from './lapack.js';
import { Matrices, resultOf } from './matrices.js';
import { type Failure, inSession, type Session } from './session.js';
import { decompose } from './spectra.js';

const singular: Failure = {
  code: 'ERR_SINGULAR_MATRIX',
  explain: (info) => `is singular, with a zero pivot in column ${info - 1}`,
};

/** The batch in which `a` is factored. One matrix is factored once, for all right-hand sides. */
function batchFor(a: View, batch: readonly number[]): readonly number[] {
  const own = a.shape.slice(0, -2);
  return sizeOf(own) === 1 ? own : batch;
}

function* solveInPlace(session: Session, a: View, b: Matrices): Steps<void> {
  const factors = yield* getrf(session, a, batchFor(a, b.batch));
  yield* session.check(factors.info, singular);
  yield* getrs(session, factors, b);
}

export function* solveSteps(
  stream: Stream,
  a: unknown,
  b: unknown,
  options: AbortOptions,
): Steps<unknown> {
  checkCall('solve', stream, options, []);
  const matrices = checkMatrices(a, 'square');
  const { b: sides, batch, asGiven } = checkRightHandSides(matrices, b);
  return yield* inSession('solve', stream, [matrices, sides], function* (session, copies) {
    const x = Matrices.from(session, copies[1], batch);
    yield* solveInPlace(session, copies[0], x);
    return resultOf(session, asGiven(x.view));
  });
}

export function* inverseSteps(stream: Stream, a: unknown, options: AbortOptions): Steps<unknown> {
  checkCall('inverse', stream, options, []);
  const matrices = checkMatrices(a, 'square');
  return yield* inSession('inverse', stream, [matrices], function* (session, [copy]) {
    const x = Matrices.identity(session, copy.shape.slice(0, -2), copy.shape.at(-1) as number);
    yield* solveInPlace(session, copy, x);
    return resultOf(session, x.view);
  });
}

export function* triangularSteps(
  stream: Stream,
  a: unknown,
  b: unknown,
  options: { lower?: unknown; unitDiagonal?: unknown } = {},
): Steps<unknown> {
  checkCall('solveTriangular', stream, options, ['lower', 'unitDiagonal']);
  const matrices = checkMatrices(a, 'square');
  const { b: sides, batch, asGiven } = checkRightHandSides(matrices, b);
  const { lower } = options;
  if (lower === undefined)
    throw wrongType(
      'lower',
      'a boolean',
      lower,
      'The other triangle is not read, so say which is meant',
    );
  const isLower = checkBoolean('lower', lower);
  const isUnit = checkFlag('unitDiagonal', options.unitDiagonal, false);
  return yield* inSession(
    'solveTriangular',
    stream,
    [matrices, sides],
    function* (session, copies) {
      const triangles = Matrices.from(session, copies[0], batchFor(matrices, batch));
      triangles.keepTriangle(isLower ? 'lower' : 'upper', isUnit ? 'ones' : 'as it is');
      yield* triangles.checkFinite();
      const { memory, count, rows } = triangles;
      const info = triangles.newInfo();
      session.launch('find_zero_on_diagonal', memory, count * rows, rows, info);
      yield* session.check(info, singular);
      const x = Matrices.from(session, copies[1], batch);
      yield* trsm(session, triangles, isLower, x);
      return resultOf(session, asGiven(x.view));
    },
  );
}

function* product({ job, dtype }: Session, a: View, b: View): Steps<View<FloatName>> {
  const settings = checkSettings(dtype, {});
  yield* prepareDense(job.target.device, a, b, settings);
  return job.adopt(queueDense(job.target, a, b, settings) as DeviceArray<FloatName>);
}

function checkRcond(rcond: unknown, a: View<FloatName>): number {
  const epsilon = realOf(a.dtype) === 'float32' ? 2 ** -23 : 2 ** -52;
  if (rcond === undefined) return epsilon * Math.max(...a.shape.slice(-2));
  if (typeof rcond !== 'number') throw wrongType('rcond', 'a number', rcond);
  if (!(rcond >= 0 && rcond < 1)) throw outOfRange('rcond', 'at least 0 and below 1', rcond);
  return rcond;
}

/** Through the SVD, as NumPy does, which also serves a matrix that lacks full rank. */
export function* lstsqSteps(
  stream: Stream,
  a: unknown,
  b: unknown,
  options: { rcond?: unknown },
): Steps<unknown> {
  checkCall('lstsq', stream, options, ['rcond']);
  const matrices = checkMatrices(a, 'any');
  const { b: sides, asGiven } = checkRightHandSides(matrices, b);
  const rcond = checkRcond(options.rcond, matrices);
  return yield* inSession('lstsq', stream, [matrices, sides], function* (session, copies) {
    const { values, u, vh } = yield* decompose(session, copies[0], 'reduced');
    const left = Matrices.from(session, u).conjugate();
    const right = Matrices.from(session, transposed(vh)).conjugate();
    const rank = right.newInfo();
    const { memory, rows, columns } = right;
    session.launch('divide_columns', memory, memory.size, rows, columns, values, rcond, rank);
    const x = yield* product(session, right.view, yield* product(session, left.memory, copies[1]));
    return {
      x: resultOf(session, asGiven(x)),
      rank: resultOf(session, rank),
      singularValues: resultOf(session, values),
    };
  });
}
