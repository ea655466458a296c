// The steps of the functions that solve `a x = b` for square matrices.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import { checkBoolean, wrongType } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import type { View } from '../engine/dtypes.js';
import { pick, sizeOf } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import type { FloatName } from '../types.js';
import { checkFlag, checkMatrices, checkRightHandSides } from './arguments.js';
import { getrf, getrs, trsm } from './lapack.js';
import { Matrices, resultOf } from './matrices.js';
import { type Failure, inSession, type Session } from './session.js';

const singular: Failure = {
  code: 'ERR_SINGULAR_MATRIX',
  explain: (info) => `is singular: its pivot in column ${info - 1} is zero or out of range`,
};

/**
 * A copy of `b` with one matrix for each of `a`'s, and its view in the shape of the solution. Those
 * that share a matrix of `a` lie side by side as further columns, so that it is factored once.
 */
function sidesOf(
  session: Session,
  a: View,
  b: View,
  batch: readonly number[],
): [Matrices, View<FloatName>] {
  const own = a.shape.slice(0, -2);
  const [rows, columns] = b.shape.slice(-2) as [number, number];
  const isShared = (axis: number): boolean => (own[axis - batch.length + own.length] ?? 1) === 1;
  const shared = [...batch.keys()].filter(isShared);
  const order = [...[...batch.keys()].filter((axis) => !isShared(axis)), ...shared];
  const sides = new Matrices(session, own, rows, sizeOf(pick(batch, shared)) * columns);
  const view = sides.memory
    .reshape([...pick(batch, order), columns, rows])
    .permute([...batch.map((_, axis) => order.indexOf(axis)), -1, -2]);
  session.job.target.copy(b.broadcastTo(view.shape), view);
  return [sides, view];
}

function* solveInPlace(session: Session, a: View, b: Matrices): Steps<void> {
  const factors = yield* getrf(session, a, false);
  yield* session.check(factors.both.checkDiagonal(factors.info), singular);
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
    const [wide, x] = sidesOf(session, ...copies, batch);
    yield* solveInPlace(session, copies[0], wide);
    return resultOf(session, asGiven(x));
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
      const triangles = Matrices.from(session, copies[0]);
      triangles.keepTriangle(isLower ? 'lower' : 'upper', isUnit ? 'ones' : 'as it is');
      yield* triangles.checkFinite();
      yield* session.check(triangles.checkDiagonal(triangles.newInfo()), singular);
      const [wide, x] = sidesOf(session, ...copies, batch);
      yield* trsm(session, triangles, isLower, wide);
      return resultOf(session, asGiven(x));
    },
  );
}
