// Systems and eigenproblems of a few rows. The libraries' calls and the copies that they need take
// many times as long as one kernel of kernels/small-solvers.cu, which reads the inputs where they are.
import type { DeviceArray, Stream } from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { download } from '../engine/background.js';
import { dtypes, realOf, type View } from '../engine/dtypes.js';
import { read } from '../engine/job.js';
import { warpSize } from '../engine/kernels.js';
import type { FloatName } from '../types.js';
import { type Failure, failureAt, notFinite, singular, unconverged } from './error.js';
import { evenlySpaced } from './matrices.js';
import { inSession, type Session } from './session.js';

const kernels = 'small-solvers';

/** Whether the kernels take `a`, for a result of this shape. A grid has fewer than 2^31 blocks. */
export function isSmall(a: View, result: readonly number[]): boolean {
  const [count, systems] = [sizeOf(a.shape.slice(0, -2)), sizeOf(result.slice(0, -2))];
  const [rows, columns] = result.slice(-2) as [number, number];
  const isShaped = rows <= warpSize && (count === 1 || count === systems);
  return isShaped && sizeOf(result) > 0 && systems * Math.ceil(columns / warpSize) < 2 ** 31;
}

/** Waits for the word in which a kernel reports, and throws what it tells of. */
function* check(
  name: string,
  { job }: Session,
  a: View,
  report: DeviceArray,
  failure: Failure,
): Steps<void> {
  const batch = a.shape.slice(0, -2);
  const [word = 0n] = yield* download<BigUint64Array>(job.target, report);
  if (word === 0n) return;
  const [info, position] = [Number(word & 0xffn), ~Number(word >> 32n) & 0x7fffffff];
  throw failureAt(name, batch, position, word >> 63n ? notFinite : failure, info);
}

/** `shape` is the solution's, as matrices. Without a `b`, this inverts `a`. */
export function solveSmall(
  name: string,
  stream: Stream,
  inputs: readonly [a: View<FloatName>] | readonly [a: View<FloatName>, b: View<FloatName>],
  shape: readonly number[],
  isVector = false,
): Steps<DeviceArray<FloatName>> {
  return inSession(stream, { name, inputs, kernels }, function* (session, [a, b]) {
    const { job, dtype } = session;
    const [order, columns] = shape.slice(-2) as [number, number];
    const [left, right] = [evenlySpaced(job, a), b && evenlySpaced(job, b.broadcastTo(shape))];
    const [x, report] = [
      job.result(isVector ? shape.slice(0, -1) : shape, dtype),
      job.zeros([1], 'uint64'),
    ];
    const laneBits = Math.ceil(Math.log2(order));
    const parts = sizeOf(shape.slice(0, -2)) * Math.ceil(columns / warpSize);
    const inWarp = warpSize >> laneBits;
    const config = {
      grid: Math.ceil(parts / inWarp),
      block: warpSize,
      sharedMemory: inWarp * order * (order + Math.min(columns, warpSize)) * dtypes[dtype].size,
    };
    job.target.enqueue(function solve(scope) {
      job.target.launch(
        session.kernel('small_solve'),
        config,
        read(scope, left.view),
        ...left.strides,
        right ? read(scope, right.view) : null,
        ...(right ?? left).strides,
        order,
        columns,
        laneBits,
        parts,
        a.size === order ** 2,
        x,
        report,
      );
    });
    yield* check(name, session, a, report, singular);
    return x;
  });
}

export function eighSmall(
  stream: Stream,
  given: View<FloatName>,
  isLower: boolean,
): Steps<unknown> {
  return inSession(stream, { name: 'eigh', inputs: [given], kernels }, function* (session, [a]) {
    const { job, dtype } = session;
    const order = a.shape.at(-1) as number;
    const { view, strides } = evenlySpaced(job, a);
    const eigenvalues = job.result(a.shape.slice(0, -1), realOf(dtype));
    const [eigenvectors, report] = [job.result(a.shape, dtype), job.zeros([1], 'uint64')];
    const even = order + (order % 2);
    const config = {
      grid: a.size / order ** 2,
      block: order > 16 ? 4 * warpSize : warpSize,
      sharedMemory: 2 * even * (even + 1) * dtypes[dtype].size,
    };
    job.target.enqueue(function eigh(scope) {
      const rest = [isLower, order, eigenvalues, eigenvectors, report];
      job.target.launch(
        session.kernel('small_eigh'),
        config,
        read(scope, view),
        ...strides,
        ...rest,
      );
    });
    yield* check('eigh', session, a, report, unconverged);
    return { eigenvalues, eigenvectors };
  });
}
