// The steps of eigh and svd, whose methods need watching.
import type { AbortOptions, Stream } from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { realOf, type View } from '../engine/dtypes.js';
import { transposed } from '../engine/layout.js';
import { checkCall } from '../engine/run.js';
import type { FloatName } from '../types.js';
import { checkFlag, checkMatrices } from './arguments.js';
import { unconverged } from './error.js';
import {
  gesvd,
  gesvdj,
  gesvdp,
  type Singular,
  type Spectrum,
  suitsJacobi,
  syevd,
  syevj,
  type Vectors,
} from './iterative.js';
import { Matrices, resultOf } from './matrices.js';
import { converted, doubleOf, widened } from './precision.js';
import { inSession, type Session } from './session.js';
import { eighSmall, isSmall } from './small.js';

/**
 * It destroys the matrices, and reports a failure in its result's `info`. Any method but the last may
 * also give up by returning undefined.
 */
type Method<Result> = (matrices: Matrices) => Steps<Result | undefined>;

/** Tries each method on a new copy of `a`, until one succeeds on the whole batch. */
function* converged<Result extends Spectrum>(
  session: Session,
  a: Matrices,
  [...methods]: readonly Method<Result>[],
): Steps<Result> {
  // cuSOLVER's SVD loses digits on small numbers, so each matrix is brought near 1 by a power of two.
  const [exponents, each, { size }] = [session.newInfo(), a.rows * a.columns, a.memory];
  const threads = Math.ceil(each / 32);
  session.launch('find_exponents', a.memory, a.count * threads, threads, each, exponents);
  for (;;) {
    const method = methods.shift() as Method<Result>;
    const closeAttempt = session.job.checkpoint();
    const copy = methods.length > 0 ? new Matrices(session, a.batch, a.rows, a.columns) : a;
    session.launch('normalize', a.memory, size, each, exponents, copy.memory);
    const result = yield* method(copy);
    if (result) {
      const { values, info } = result;
      session.launch('restore_scale', values, values.size, values.shape.at(-1), exponents);
      if (methods.length === 0) yield* session.check(info, unconverged);
      if (methods.length === 0 || !(yield* session.firstFailure(info))) return result;
    }
    closeAttempt();
  }
}

type Eigenpairs = Spectrum & { readonly vectors: Matrices };

/**
 * cuSOLVER's syevd reports success with vectors that are not orthonormal if a column's squares
 * underflow on its way, as they do for some matrices of all ones. That shows in their lengths.
 * Jacobi's method is slower, and has no such step.
 */
function eigenpairs(session: Session, a: Matrices, isLower: boolean): Steps<Eigenpairs> {
  const by = (method: typeof syevd): Method<Eigenpairs> =>
    function* (vectors) {
      const spectrum = yield* method(session, vectors, isLower);
      if (method === syevd) vectors.checkUnitColumns(spectrum.info);
      return { ...spectrum, vectors };
    };
  return converged(session, a, [by(syevd), by(syevj)]);
}

export function* eighSteps(
  stream: Stream,
  a: unknown,
  options: { upper?: unknown },
): Steps<unknown> {
  checkCall('eigh', stream, options, ['upper']);
  const matrices = checkMatrices(a, 'square');
  const isUpper = checkFlag('upper', options.upper, false);
  if (isSmall(matrices, matrices.shape)) return yield* eighSmall(stream, matrices, !isUpper);
  return yield* inSession(
    stream,
    { name: 'eigh', inputs: [matrices] },
    function* (session, [given]) {
      const triangle = isUpper ? 'upper' : 'lower';
      const copy = yield* Matrices.checked(session, given, { triangle, diagonal: 'real' });
      const { values, vectors } = yield* eigenpairs(session, copy, !isUpper);
      return {
        eigenvalues: resultOf(session, values),
        eigenvectors: resultOf(session, vectors.view),
      };
    },
  );
}

/**
 * The SVD of matrices of any shape, as views of the session's memory. With a `mostCondition`, it
 * tries the polar method first, and keeps its result for matrices whose condition is no worse.
 */
export function* decompose(
  session: Session,
  a: View,
  vectors: Vectors,
  mostCondition?: number,
): Steps<Singular> {
  const isWide = (a.shape.at(-2) as number) < (a.shape.at(-1) as number);
  const copy = yield* Matrices.checked(session, isWide ? transposed(a) : a);
  const methods: Method<Singular>[] = [(each) => gesvd(session, each, vectors)];
  // The Jacobi and polar methods are quicker, but give up on some matrices that are badly conditioned.
  if (suitsJacobi(copy)) methods.unshift((each) => gesvdj(session, each, vectors));
  if (mostCondition) methods.unshift((each) => gesvdp(session, each, vectors, mostCondition));
  const tall = yield* converged(session, copy, methods);
  return isWide ? { ...tall, u: transposed(tall.vh), vh: transposed(tall.u) } : tall;
}

/**
 * From 128 rows and columns on, the polar method is quicker than QR iteration. In single precision it
 * fails even for many random matrices, so it runs in double, which only some GPUs are quick at.
 * It takes several times the memory, which the largest matrices might not find.
 */
function suitsPolar(
  { device }: Stream,
  { shape, dtype }: View<FloatName>,
  vectors: Vectors,
): boolean {
  const [shorter, longer] = [Math.min(...shape.slice(-2)), Math.max(...shape.slice(-2))];
  const largestFactor =
    sizeOf(shape.slice(0, -2)) * longer * (vectors === 'full' ? longer : shorter);
  if (largestFactor === 0 || largestFactor > 2 ** 26 || shorter < 128) return false;
  return dtype === doubleOf(dtype) || device.properties.singleToDoublePrecisionPerfRatio <= 2;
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
  const { dtype } = matrices;
  const isPolar = name === 'svd' && suitsPolar(stream, matrices, extent);
  const call = { name, inputs: [matrices], dtype: isPolar ? doubleOf(dtype) : dtype } as const;
  return yield* inSession(stream, call, function* (session, inputs) {
    const isWidened = session.dtype !== dtype;
    const [source] = isWidened ? yield* widened(session, inputs) : inputs;
    // For a worse condition, the polar method leaves the smallest singular values too few digits.
    const mostCondition = isPolar ? 2 ** (isWidened ? 34 : 20) : undefined;
    const vectors = name === 'svd' ? extent : 'none';
    const { values, u, vh } = yield* decompose(session, source, vectors, mostCondition);
    const s = resultOf(session, yield* converted(session, values, realOf(dtype)));
    if (name === 'svdvals') return s;
    const left = resultOf(session, yield* converted(session, u, dtype));
    return { u: left, s, vh: resultOf(session, yield* converted(session, vh, dtype)) };
  });
}
