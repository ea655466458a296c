// The steps of lstsq. As in NumPy, it goes through the SVD, and always in double precision: in single,
// no cutoff could tell the small singular values of a tall matrix from rounding.
import type { DeviceArray, Stream } from '@cuda-ts/core';
import { outOfRange, wrongType } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { realOf, type View } from '../engine/dtypes.js';
import { transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import { checkSettings } from '../matmul/arguments.js';
import { prepareDense, queueDense } from '../matmul/dense.js';
import type { FloatName } from '../types.js';
import { checkMatrices, checkRightHandSides } from './arguments.js';
import { Matrices, resultOf } from './matrices.js';
import { converted, doubleOf, widened } from './precision.js';
import { inSession, type Session } from './session.js';
import { decompose } from './spectra.js';

function* product({ job, dtype }: Session, a: View, b: View): Steps<View<FloatName>> {
  const settings = checkSettings(dtype, {});
  yield* prepareDense(job.target.device, a, b, settings);
  return job.adopt(queueDense(job.target, a, b, settings) as DeviceArray<FloatName>);
}

function checkRcond(rcond: unknown, a: View): number {
  if (rcond === undefined) return Number.EPSILON * Math.max(...a.shape.slice(-2));
  if (typeof rcond !== 'number') throw wrongType('rcond', 'a number', rcond);
  if (!(rcond >= 0 && rcond < 1)) throw outOfRange('rcond', 'at least 0 and below 1', rcond);
  return rcond;
}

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
  const { dtype } = matrices;

  function* steps(
    session: Session,
    inputs: readonly [View<FloatName>, View<FloatName>],
  ): Steps<unknown> {
    const copies = yield* widened(session, inputs);
    const { values, u, vh } = yield* decompose(session, copies[0], 'reduced');
    const left = Matrices.from(session, u).conjugate();
    const right = Matrices.from(session, transposed(vh)).conjugate();
    const rank = session.job.zeros(right.batch, 'int32');
    const { memory, rows, columns } = right;
    session.launch('divide_columns', memory, memory.size, rows, columns, values, rcond, rank);
    const projected = yield* product(session, left.memory, copies[1]);
    const x = yield* converted(session, yield* product(session, right.view, projected), dtype);
    return {
      x: resultOf(session, asGiven(x)),
      rank: resultOf(session, rank),
      singularValues: resultOf(session, yield* converted(session, values, realOf(dtype))),
    };
  }
  return yield* inSession(
    stream,
    { name: 'lstsq', inputs: [matrices, sides], dtype: doubleOf(dtype) },
    steps,
  );
}
