// The steps of the functions that solve `a x = b` for square matrices.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import { checkBoolean, sizeOf, wrongType } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import type { View } from '../engine/dtypes.js';
import { pick } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import type { FloatName } from '../types.js';
import { checkFlag, checkMatrices, checkRightHandSides } from './arguments.js';
import { singular } from './error.js';
import { getrf, getrs, trsm } from './lapack.js';
import { Matrices, type Part, resultOf } from './matrices.js';
import { inSession, type Session } from './session.js';
import { isSmall, solveSmall } from './small.js';

/**
 * A copy of `b` with one matrix for each of `a`'s, and what views such matrices as the solution. Those
 * that share a matrix of `a` lie side by side as further columns, so that it is factored once.
 */
function sidesOf(
  session: Session,
  a: View,
  b: View,
  batch: readonly number[],
): [Matrices, (x: Matrices) => View<FloatName>] {
  const own = a.shape.slice(0, -2);
  const [rows, columns] = b.shape.slice(-2) as [number, number];
  const isShared = (axis: number): boolean => (own[axis - batch.length + own.length] ?? 1) === 1;
  const shared = [...batch.keys()].filter(isShared);
  const order = [...[...batch.keys()].filter((axis) => !isShared(axis)), ...shared];
  const sides = new Matrices(session, own, rows, sizeOf(pick(batch, shared)) * columns);
  const viewOf = ({ memory }: Matrices): View<FloatName> =>
    memory
      .reshape([...pick(batch, order), columns, rows])
      .permute([...batch.map((_, axis) => order.indexOf(axis)), -1, -2]);
  session.job.target.copy(b.broadcastTo([...batch, rows, columns]), viewOf(sides));
  return [sides, viewOf];
}

function* solveByFactors(
  session: Session,
  a: Matrices,
  b: Matrices,
  viewOf: (x: Matrices) => View<FloatName>,
): Steps<unknown> {
  const factors = yield* getrf(session, a, false);
  const info = factors.both.checkDiagonal(factors.info);
  const result = resultOf(session, viewOf(yield* getrs(session, factors, b)));
  yield* session.check(info, singular);
  return result;
}

export function* solveSteps(
  stream: Stream,
  a: unknown,
  b: unknown,
  options: AbortOptions,
): Steps<unknown> {
  checkCall('solve', stream, options, []);
  const matrices = checkMatrices(a, 'square');
  const { b: sides, batch, isVector, asGiven } = checkRightHandSides(matrices, b);
  const shape = [...batch, ...sides.shape.slice(-2)];
  if (isSmall(matrices, shape))
    return yield* solveSmall('solve', stream, [matrices, sides], shape, isVector);
  return yield* inSession(
    stream,
    { name: 'solve', inputs: [matrices, sides] },
    function* (session, inputs) {
      const [wide, viewOf] = sidesOf(session, ...inputs, batch);
      const copy = yield* Matrices.checked(session, inputs[0]);
      return yield* solveByFactors(session, copy, wide, (x) => asGiven(viewOf(x)));
    },
  );
}

export function* inverseSteps(stream: Stream, a: unknown, options: AbortOptions): Steps<unknown> {
  checkCall('inverse', stream, options, []);
  const matrices = checkMatrices(a, 'square');
  const { shape } = matrices;
  if (isSmall(matrices, shape)) return yield* solveSmall('inverse', stream, [matrices], shape);
  return yield* inSession(
    stream,
    { name: 'inverse', inputs: [matrices] },
    function* (session, [given]) {
      const copy = yield* Matrices.checked(session, given);
      const identity = Matrices.identity(session, copy.batch, copy.rows);
      return yield* solveByFactors(session, copy, identity, (x) => x.view);
    },
  );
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
  const part: Part = {
    triangle: checkBoolean('lower', lower) ? 'lower' : 'upper',
    diagonal: checkFlag('unitDiagonal', options.unitDiagonal, false) ? 'ones' : undefined,
  };
  const call = { name: 'solveTriangular', inputs: [matrices, sides] } as const;
  return yield* inSession(stream, call, function* (session, inputs) {
    const [x, viewOf] = sidesOf(session, ...inputs, batch);
    const triangles = yield* Matrices.checked(session, inputs[0], part);
    const info = triangles.checkDiagonal(session.newInfo());
    yield* trsm(session, triangles, part, x);
    const result = resultOf(session, asGiven(viewOf(x)));
    yield* session.check(info, singular);
    return result;
  });
}
