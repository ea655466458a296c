// LAPACK's routines on a batch. Many small matrices go to the libraries' batched forms, and others
// are taken one at a time.
import * as blas from '@cuda-ts/bindings/cublas';
import * as dn from '@cuda-ts/bindings/cusolver';
import type { DeviceArray } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, isComplex, realOf, type View } from '../engine/dtypes.js';
import type { FloatName, RealName } from '../types.js';
import { routinesOf } from './routines.js';
import { addressesIn, Matrices } from './matrices.js';
import type { Session } from './session.js';

type Info = DeviceArray<'int32'>;

const { CUBLAS_FILL_MODE_LOWER: lower, CUBLAS_FILL_MODE_UPPER: upper } = blas.cublasFillMode_t;
const { CUBLAS_OP_N: asItIs } = blas.cublasOperation_t;
const { CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_EIG_MODE_NOVECTOR } = dn.cusolverEigMode_t;

/** A batched form gives each matrix one block, so it needs more of them the larger they are. */
function suitsBatch({ count, rows, columns }: Matrices): boolean {
  return count > 1 && rows === columns && rows <= Math.min(32 * count, 512);
}

/** The limit of cuSOLVER's batched Jacobi methods. */
export function suitsJacobi({ count, rows, columns }: Matrices): boolean {
  return count > 1 && rows <= 32 && columns <= 32;
}

/** Some batched forms put the batch along a grid's axis, which ends at 65,535. */
function chunksOf(count: number): [first: number, length: number][] {
  const most = 2 ** 15;
  return Array.from({ length: Math.ceil(count / most) }, (_, i) => [
    i * most,
    Math.min(most, count - i * most),
  ]);
}

interface Sizes {
  readonly workspaceInBytesOnDevice: number | bigint;
  readonly workspaceInBytesOnHost: number | bigint;
}

/** As the arguments of one of cuSOLVER's 64-bit functions. */
function workspaceOf(session: Session, sizes: Sizes): [bigint, number, Uint8Array] {
  const onDevice = Number(sizes.workspaceInBytesOnDevice);
  const address = session.address(session.job.temporary([onDevice], 'uint8'));
  return [address, onDevice, new Uint8Array(Number(sizes.workspaceInBytesOnHost))];
}

/** The same for the older functions, which count it in elements. */
function elements(session: Session, length: number): [bigint, number] {
  return [session.address(session.job.temporary([length], session.dtype)), length];
}

export interface Factors {
  readonly info: Info;
  /** cuBLAS's are of int32, and cuSOLVER's of int64. */
  readonly pivots: DeviceArray<'int32' | 'int64'>;
}

export function* getrf(session: Session, a: Matrices): Steps<Factors> {
  const { batch, rows: m, columns: n, count } = a;
  const isBatched = suitsBatch(a);
  const pivots = session.job.temporary([...batch, Math.min(m, n)], isBatched ? 'int32' : 'int64');
  const info = a.newInfo();
  if (a.isEmpty) return { info, pivots };
  const [pivotsAt, infoAt] = [
    addressesIn(session, pivots, Math.min(m, n)),
    addressesIn(session, info, 1),
  ];
  if (isBatched) {
    const [handle, pointers] = [yield* session.blas(), a.pointers()];
    const routine = routinesOf(session.dtype).getrfBatched;
    for (const [i, length] of chunksOf(count))
      yield* session.call(routine, handle, n, pointers(i), n, pivotsAt(i), infoAt(i), length);
    return { info, pivots };
  }
  const { handle, params } = yield* session.solver();
  const type = dtypes[session.dtype].cuda;
  const sizes = yield* session.call(
    dn.cusolverDnXgetrf_bufferSize,
    handle,
    params,
    m,
    n,
    type,
    a.at(0),
    m,
    type,
  );
  const workspace = workspaceOf(session, sizes);
  for (let i = 0; i < count; i++)
    yield* session.call(
      dn.cusolverDnXgetrf,
      handle,
      params,
      m,
      n,
      type,
      a.at(i),
      m,
      pivotsAt(i),
      type,
      ...workspace,
      infoAt(i),
    );
  return { info, pivots };
}

/** Overwrites `b` with the solution, given what {@link getrf} has left. */
export function* getrs(
  session: Session,
  a: Matrices,
  { info, pivots }: Factors,
  b: Matrices,
): Steps<void> {
  if (b.isEmpty) return;
  const { rows: n, count } = a;
  // One matrix takes a whole batch of right-hand sides as further columns.
  const columns = (b.count / count) * b.columns;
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
    (b.count / count) * b.columns,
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

export interface Spectrum {
  readonly info: Info;
  readonly values: DeviceArray<RealName>;
}

function newSpectrum(session: Session, a: Matrices): Spectrum {
  const shape = [...a.batch, Math.min(a.rows, a.columns)];
  return { info: a.newInfo(), values: session.job.temporary(shape, realOf(session.dtype)) };
}

/** The eigenvalues of a Hermitian matrix, ascending. With `hasVectors`, those overwrite it. */
export function* syev(
  session: Session,
  a: Matrices,
  isLower: boolean,
  hasVectors: boolean,
  isJacobi: boolean,
): Steps<Spectrum> {
  const { rows: n, count } = a;
  const spectrum = newSpectrum(session, a);
  if (a.isEmpty) return spectrum;
  const { handle, params, syevj } = yield* session.solver();
  const [valuesAt, infoAt] = [
    addressesIn(session, spectrum.values, n),
    addressesIn(session, spectrum.info, 1),
  ];
  const how = [
    hasVectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
    isLower ? lower : upper,
    n,
  ] as const;
  if (isJacobi) {
    const { syevjBatched, syevjBatchedSize } = routinesOf(session.dtype);
    for (const [i, length] of chunksOf(count)) {
      const common = [handle, ...how, a.at(i), n, valuesAt(i)] as const;
      const work = elements(
        session,
        yield* session.call(syevjBatchedSize, ...common, syevj, length),
      );
      yield* session.call(syevjBatched, ...common, ...work, infoAt(i), syevj, length);
    }
    return spectrum;
  }
  const [type, real] = [dtypes[session.dtype].cuda, dtypes[realOf(session.dtype)].cuda];
  const argumentsFor = (i: number) =>
    [handle, params, ...how, type, a.at(i), n, real, valuesAt(i), type] as const;
  const workspace = workspaceOf(
    session,
    yield* session.call(dn.cusolverDnXsyevd_bufferSize, ...argumentsFor(0)),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXsyevd, ...argumentsFor(i), ...workspace, infoAt(i));
  return spectrum;
}

/** How many singular vectors are wanted. */
export type Vectors = 'none' | 'reduced' | 'full';

/** `u` and `vh` mean nothing if they are not wanted. */
export interface Singular extends Spectrum {
  readonly u: View<FloatName>;
  readonly vh: View<FloatName>;
}

/** Of matrices that are not wider than they are tall. It destroys them. */
export function* gesvd(session: Session, a: Matrices, vectors: Vectors): Steps<Singular> {
  const { batch, rows: m, columns: n, count } = a;
  const u = Matrices.identity(session, batch, m, { none: 0, reduced: n, full: m }[vectors]);
  const vh = new Matrices(session, batch, vectors === 'none' ? 0 : n, n);
  const result = { ...newSpectrum(session, a), u: u.view, vh: vh.view };
  if (a.isEmpty) return result;
  const { handle, params } = yield* session.solver();
  const [valuesAt, infoAt] = [
    addressesIn(session, result.values, n),
    addressesIn(session, result.info, 1),
  ];
  const job = { none: 'N', reduced: 'S', full: 'A' }[vectors].charCodeAt(0);
  const [type, real] = [dtypes[session.dtype].cuda, dtypes[realOf(session.dtype)].cuda];
  const argumentsFor = (i: number) =>
    [
      handle,
      params,
      job,
      job,
      m,
      n,
      type,
      a.at(i),
      m,
      real,
      valuesAt(i),
      type,
      u.at(i),
      m,
      type,
      vh.at(i),
      n,
      type,
    ] as const;
  const workspace = workspaceOf(
    session,
    yield* session.call(dn.cusolverDnXgesvd_bufferSize, ...argumentsFor(0)),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXgesvd, ...argumentsFor(i), ...workspace, infoAt(i));
  return result;
}

/** The same for a batch that {@link suitsJacobi}. */
export function* gesvdj(session: Session, a: Matrices, vectors: Vectors): Steps<Singular> {
  const { batch, rows: m, columns: n, count } = a;
  // It needs room for all the vectors, even if it is asked for none.
  const [u, v] = [new Matrices(session, batch, m, m), new Matrices(session, batch, n, n)];
  const spectrum = newSpectrum(session, a);
  const { handle, gesvdj: settings } = yield* session.solver();
  const [valuesAt, infoAt] = [
    addressesIn(session, spectrum.values, n),
    addressesIn(session, spectrum.info, 1),
  ];
  const job = vectors === 'none' ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
  const { gesvdjBatched, gesvdjBatchedSize } = routinesOf(session.dtype);
  for (const [i, length] of chunksOf(count)) {
    const common = [handle, job, m, n, a.at(i), m, valuesAt(i), u.at(i), m, v.at(i), n] as const;
    const work = elements(
      session,
      yield* session.call(gesvdjBatchedSize, ...common, settings, length),
    );
    yield* session.call(gesvdjBatched, ...common, ...work, infoAt(i), settings, length);
  }
  v.conjugate();
  return { ...spectrum, u: u.corner(m, vectors === 'full' ? m : n), vh: v.memory };
}
