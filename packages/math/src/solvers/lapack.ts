// LAPACK's direct methods on a batch. Many small matrices go to the libraries' batched forms, and others
// are taken one at a time.
import * as blas from '@cuda-ts/bindings/cublas';
import * as dn from '@cuda-ts/bindings/cusolver';
import type { DeviceArray } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, isComplex, type View } from '../engine/dtypes.js';
import { addressesIn, chunksOf, elements, workspaceOf } from './calls.js';
import { Matrices } from './matrices.js';
import { routinesOf } from './routines.js';
import type { Info, Session } from './session.js';

const { CUBLAS_FILL_MODE_LOWER: lower, CUBLAS_FILL_MODE_UPPER: upper } = blas.cublasFillMode_t;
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
  const [pivots, info] = [session.job.temporary([...batch, n], 'int32'), both.newInfo()];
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
  const [pivots, info] = [session.job.temporary([...batch, k], 'int64'), both.newInfo()];
  if (both.isEmpty) return { both, info, pivots };
  const [pivotsAt, infoAt] = [addressesIn(session, pivots, k), addressesIn(session, info, 1)];
  const { handle, params } = yield* session.solver();
  const type = dtypes[session.dtype].cuda;
  const matrix = (i: number) => [handle, params, m, n, type, both.at(i), m] as const;
  const sizes = yield* session.call(dn.cusolverDnXgetrf_bufferSize, ...matrix(0), type);
  const rest = [type, ...workspaceOf(session, sizes)] as const;
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXgetrf, ...matrix(i), pivotsAt(i), ...rest, infoAt(i));
  return { both, info, pivots };
}

/** Checks and factors a copy of `source`. With `mayBeSingular`, the factors of singular matrices matter. */
export function* getrf(session: Session, source: View, mayBeSingular: boolean): Steps<Factors> {
  const a = Matrices.from(session, source);
  yield* a.checkFinite();
  if (a.isEmpty || !suitsBatch(a)) return yield* getrfEach(session, a);
  const factors = yield* getrfBatched(session, a);
  if (!mayBeSingular && !isComplex(session.dtype)) return factors;
  // It goes wrong after a pivot of zero. And it compares complex numbers by their squares, so it
  // chose right only if those were in range.
  const extreme = a.newInfo();
  session.launch('find_extreme_pivot', a.memory, a.count * a.rows, a.rows, extreme);
  if (!(yield* session.firstFailure(extreme))) return factors;
  return yield* getrfEach(session, Matrices.from(session, source));
}

/** Overwrites `b` with the solution, given what {@link getrf} has left. */
export function* getrs(
  session: Session,
  { both: a, info, pivots }: Factors,
  b: Matrices,
): Steps<void> {
  if (b.isEmpty) return;
  const { rows: n, count } = a;
  const { columns } = b;
  const pivotsAt = addressesIn(session, pivots, n);
  if (pivots.dtype === 'int32') {
    const [handle, ofA, ofB] = [yield* session.blas(), a.pointers(), b.pointers()];
    const routine = routinesOf(session.dtype).getrsBatched;
    for (const [i, length] of chunksOf(count))
      yield* session.call(
        routine,
        handle,
        asItIs,
        n,
        columns,
        ofA(i),
        n,
        pivotsAt(i),
        ofB(i),
        n,
        length,
      );
    return;
  }
  const { handle, params } = yield* session.solver();
  const type = dtypes[session.dtype].cuda;
  for (let i = 0; i < count; i++)
    yield* session.call(
      dn.cusolverDnXgetrs,
      handle,
      params,
      asItIs,
      n,
      columns,
      type,
      a.at(i),
      n,
      pivotsAt(i),
      type,
      b.at(i),
      n,
      session.address(info),
    );
}

/** Overwrites `b` with the solution for a triangular `a`. */
export function* trsm(session: Session, a: Matrices, isLower: boolean, b: Matrices): Steps<void> {
  if (b.isEmpty) return;
  const { rows: n, count } = a;
  const handle = yield* session.blas();
  const routines = routinesOf(session.dtype);
  const one = (isComplex(session.dtype) ? { re: 1, im: 0 } : 1) as never;
  const common = [
    handle,
    blas.cublasSideMode_t.CUBLAS_SIDE_LEFT,
    isLower ? lower : upper,
    asItIs,
    blas.cublasDiagType_t.CUBLAS_DIAG_NON_UNIT,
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
  const info = a.newInfo();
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
    yield* session.call(dn.cusolverDnXpotrf_bufferSize, ...argumentsFor(0)),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXpotrf, ...argumentsFor(i), ...workspace, infoAt(i));
  return info;
}

/** Leaves R in the upper triangle of `a`, and returns the first `columns` columns of Q. */
export function* geqrf(session: Session, a: Matrices, columns: number): Steps<Matrices> {
  const { batch, rows: m, columns: n, count } = a;
  const q = Matrices.identity(session, batch, m, columns);
  if (a.isEmpty) return q;
  const k = Math.min(m, n);
  const { handle, params } = yield* session.solver();
  const tauAt = addressesIn(session, session.job.temporary([count, k], session.dtype), k);
  // It can only tell of a bad argument, as the status does.
  const info = session.address(a.newInfo());
  const type = dtypes[session.dtype].cuda;
  const factoring = (i: number) =>
    [handle, params, m, n, type, a.at(i), m, type, tauAt(i), type] as const;
  const workspace = workspaceOf(
    session,
    yield* session.call(dn.cusolverDnXgeqrf_bufferSize, ...factoring(0)),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXgeqrf, ...factoring(i), ...workspace, info);

  session.job.target.copy(a.corner(m, k), q.corner(m, k));
  const { orgqr, orgqrSize } = routinesOf(session.dtype);
  const forming = (i: number) => [handle, m, columns, k, q.at(i), m, tauAt(i)] as const;
  const work = elements(session, yield* session.call(orgqrSize, ...forming(0)));
  for (let i = 0; i < count; i++) yield* session.call(orgqr, ...forming(i), ...work, info);
  return q;
}
