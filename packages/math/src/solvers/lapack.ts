// LAPACK's direct methods on a batch. Many small matrices go to the libraries' batched forms, and others
// are taken one at a time.
import * as blas from '@cuda-ts/bindings/cublas';
import * as dn from '@cuda-ts/bindings/cusolver';
import type { DeviceArray } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, isComplex } from '../engine/dtypes.js';
import { addressesIn, chunksOf, elements, unreadInfo, workspaceOf } from './calls.js';
import { Matrices, type Part } from './matrices.js';
import { routinesOf } from './routines.js';
import type { Info, Session } from './session.js';

const { CUBLAS_FILL_MODE_LOWER: lower, CUBLAS_FILL_MODE_UPPER: upper } = blas.cublasFillMode_t;
const { CUBLAS_DIAG_UNIT: unit, CUBLAS_DIAG_NON_UNIT: notUnit } = blas.cublasDiagType_t;
const { CUBLAS_OP_N: asItIs } = blas.cublasOperation_t;

/** A batched form gives each matrix one block, so it needs more of them the larger they are. */
function suitsBatch({ count, rows, columns }: Matrices): boolean {
  return count > 1 && rows === columns && rows <= Math.min(32 * count, 512);
}

export interface Factors {
  /** L below the diagonal, and U from it on. */
  readonly both: Matrices;
  readonly info: Info;
  /** cuBLAS's are of int32, and cuSOLVER's of int64. */
  readonly pivots: DeviceArray<'int32' | 'int64'>;
}

function* getrfBatched(session: Session, both: Matrices): Steps<Factors> {
  const { batch, rows: n, count } = both;
  const [pivots, info] = [session.job.temporary([...batch, n], 'int32'), session.newInfo()];
  const [pivotsAt, infoAt] = [addressesIn(session, pivots, n), addressesIn(session, info, 1)];
  const [handle, pointers] = [yield* session.blas(), both.pointers()];
  const routine = routinesOf(session.dtype).getrfBatched;
  for (const [i, length] of chunksOf(count))
    yield* session.call(routine, handle, n, pointers(i), n, pivotsAt(i), infoAt(i), length);
  return { both, info, pivots };
}

function* getrfEach(session: Session, both: Matrices): Steps<Factors> {
  const { batch, rows: m, columns: n, count } = both;
  const k = Math.min(m, n);
  const [pivots, info] = [session.job.temporary([...batch, k], 'int64'), session.newInfo()];
  if (both.isEmpty) return { both, info, pivots };
  const [pivotsAt, infoAt] = [addressesIn(session, pivots, k), addressesIn(session, info, 1)];
  const { handle, params } = yield* session.solver();
  const type = dtypes[session.dtype].cuda;
  const matrix = (i: number) => [handle, params, m, n, type, both.at(i), m] as const;
  const sizes = yield* session.measure(dn.cusolverDnXgetrf_bufferSize, ...matrix(0), type);
  const rest = [type, ...workspaceOf(session, sizes)] as const;
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXgetrf, ...matrix(i), pivotsAt(i), ...rest, infoAt(i));
  return { both, info, pivots };
}

/** It destroys `a`. With `mayBeSingular`, the factors of singular matrices matter. */
export function* getrf(session: Session, a: Matrices, mayBeSingular: boolean): Steps<Factors> {
  if (a.isEmpty || !suitsBatch(a)) return yield* getrfEach(session, a);
  if (!mayBeSingular && !isComplex(session.dtype)) return yield* getrfBatched(session, a);
  const factors = yield* getrfBatched(session, Matrices.from(session, a.view));
  // The batched form goes wrong after a pivot of zero. And it compares complex numbers by their
  // squares, so it chose the right pivots only if those squares were in range.
  const extreme = session.newInfo();
  session.launch('find_extreme_pivot', factors.both.memory, a.count * a.rows, a.rows, extreme);
  if (!(yield* session.firstFailure(extreme))) return factors;
  return yield* getrfEach(session, a);
}

/** Writes for each row of `l u` the row of `a` that it is. */
export function findPermutation(
  session: Session,
  { both, pivots }: Factors,
  into: DeviceArray<'int32'>,
): void {
  const swaps = Math.min(both.rows, both.columns);
  session.launch(
    'permutation_of',
    into,
    into.size,
    both.rows,
    pivots,
    swaps,
    pivots.dtype === 'int64',
  );
}

/** The solution. cuSOLVER's getrs swaps rows one after another, which can take most of its time. */
export function* getrs(session: Session, factors: Factors, b: Matrices): Steps<Matrices> {
  const { batch, rows, columns } = b;
  const permutation = session.job.temporary([b.count, rows], 'int32');
  findPermutation(session, factors, permutation);
  const x = new Matrices(session, batch, rows, columns);
  session.launch('permute_rows', x.memory, x.memory.size, rows, columns, permutation, b.memory);
  yield* trsm(session, factors.both, { triangle: 'lower', diagonal: 'ones' }, x);
  yield* trsm(session, factors.both, { triangle: 'upper' }, x);
  return x;
}

/** Overwrites `b` with the solution for a triangle of `a`. */
export function* trsm(
  session: Session,
  a: Matrices,
  { triangle, diagonal }: Part,
  b: Matrices,
): Steps<void> {
  if (b.isEmpty) return;
  const { rows: n, count } = a;
  const handle = yield* session.blas();
  const routines = routinesOf(session.dtype);
  const one = (isComplex(session.dtype) ? { re: 1, im: 0 } : 1) as never;
  const common = [
    handle,
    blas.cublasSideMode_t.CUBLAS_SIDE_LEFT,
    triangle === 'lower' ? lower : upper,
    asItIs,
    diagonal === 'ones' ? unit : notUnit,
    n,
    b.columns,
    one,
  ] as const;
  if (suitsBatch(a)) {
    const [ofA, ofB] = [a.pointers(), b.pointers()];
    for (const [i, length] of chunksOf(count))
      yield* session.call(routines.trsmBatched, ...common, ofA(i), n, ofB(i), n, length);
    return;
  }
  for (let i = 0; i < count; i++)
    yield* session.call(routines.trsm, ...common, a.at(i), n, b.at(i), n);
}

/** Overwrites the lower triangle with its Cholesky factor, and perhaps the upper with anything. */
export function* potrf(session: Session, a: Matrices): Steps<Info> {
  const { rows: n, count } = a;
  const info = session.newInfo();
  if (a.isEmpty) return info;
  const { handle, params } = yield* session.solver();
  const infoAt = addressesIn(session, info, 1);
  if (suitsBatch(a)) {
    const [routine, pointers] = [routinesOf(session.dtype).potrfBatched, a.pointers()];
    for (const [i, length] of chunksOf(count))
      yield* session.call(routine, handle, lower, n, pointers(i), n, infoAt(i), length);
    return info;
  }
  const type = dtypes[session.dtype].cuda;
  const argumentsFor = (i: number) => [handle, params, lower, n, type, a.at(i), n, type] as const;
  const workspace = workspaceOf(
    session,
    yield* session.measure(dn.cusolverDnXpotrf_bufferSize, ...argumentsFor(0)),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXpotrf, ...argumentsFor(i), ...workspace, infoAt(i));
  return info;
}

/** Leaves R in the upper triangle of `a` and reflections below it, whose factors it returns. */
export function* geqrf(session: Session, a: Matrices): Steps<DeviceArray> {
  const { rows: m, columns: n, count } = a;
  const k = Math.min(m, n);
  const tau = session.job.temporary([count, k], session.dtype);
  if (a.isEmpty) return tau;
  const { handle, params } = yield* session.solver();
  const [tauAt, info] = [addressesIn(session, tau, k), unreadInfo(session)];
  const type = dtypes[session.dtype].cuda;
  const matrix = (i: number) =>
    [handle, params, m, n, type, a.at(i), m, type, tauAt(i), type] as const;
  const sizes = yield* session.measure(dn.cusolverDnXgeqrf_bufferSize, ...matrix(0));
  const workspace = workspaceOf(session, sizes);
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXgeqrf, ...matrix(i), ...workspace, info);
  return tau;
}

/** The first `columns` columns of Q, given what {@link geqrf} has left. */
export function* orgqr(
  session: Session,
  a: Matrices,
  tau: DeviceArray,
  columns: number,
): Steps<Matrices> {
  const { batch, rows: m, count } = a;
  const q = Matrices.identity(session, batch, m, columns);
  if (a.isEmpty) return q;
  const k = Math.min(m, a.columns);
  session.job.target.copy(a.corner(m, k), q.corner(m, k));
  const { handle } = yield* session.solver();
  const [tauAt, info] = [addressesIn(session, tau, k), unreadInfo(session)];
  const routines = routinesOf(session.dtype);
  const matrix = (i: number) => [handle, m, columns, k, q.at(i), m, tauAt(i)] as const;
  const work = elements(session, yield* session.measure(routines.orgqrSize, ...matrix(0)));
  for (let i = 0; i < count; i++) yield* session.call(routines.orgqr, ...matrix(i), ...work, info);
  return q;
}
