// LAPACK's methods for eigenvalues and singular values, on a batch.
import { cublasFillMode_t } from '@cuda-ts/bindings/cublas';
import * as dn from '@cuda-ts/bindings/cusolver';
import type { DeviceArray } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, realOf, type View } from '../engine/dtypes.js';
import type { FloatName, RealName } from '../types.js';
import { addressesIn, chunksOf, elements, workspaceOf } from './calls.js';
import { Matrices } from './matrices.js';
import { routinesOf } from './routines.js';
import type { Info, Session } from './session.js';

const { CUBLAS_FILL_MODE_LOWER: lower, CUBLAS_FILL_MODE_UPPER: upper } = cublasFillMode_t;
const { CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_EIG_MODE_NOVECTOR } = dn.cusolverEigMode_t;

/** The limit of cuSOLVER's batched Jacobi method. */
export function suitsJacobi({ count, rows, columns, isEmpty }: Matrices): boolean {
  return !isEmpty && count > 1 && rows <= 32 && columns <= 32;
}

export interface Spectrum {
  readonly info: Info;
  readonly values: DeviceArray<RealName>;
}

/** With the addresses of any one matrix's part. */
function newSpectrum(
  session: Session,
  a: Matrices,
): Spectrum & Record<'valuesAt' | 'infoAt', (index: number) => bigint> {
  const k = Math.min(a.rows, a.columns);
  const [values, info] = [
    session.job.temporary([...a.batch, k], realOf(session.dtype)),
    session.newInfo(),
  ];
  return {
    values,
    info,
    valuesAt: addressesIn(session, values, k),
    infoAt: addressesIn(session, info, 1),
  };
}

/** The eigenvalues of Hermitian matrices, ascending. Their eigenvectors overwrite them. */
export function* syevd(session: Session, a: Matrices, isLower: boolean): Steps<Spectrum> {
  const { rows: n, count } = a;
  const spectrum = newSpectrum(session, a);
  if (a.isEmpty) return spectrum;
  const { handle, params } = yield* session.solver();
  const how = [CUSOLVER_EIG_MODE_VECTOR, isLower ? lower : upper, n] as const;
  const [type, real] = [dtypes[session.dtype].cuda, dtypes[realOf(session.dtype)].cuda];
  const matrix = (i: number) =>
    [handle, params, ...how, type, a.at(i), n, real, spectrum.valuesAt(i), type] as const;
  const sizes = yield* session.measure(dn.cusolverDnXsyevd_bufferSize, ...matrix(0));
  const workspace = workspaceOf(session, sizes);
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXsyevd, ...matrix(i), ...workspace, spectrum.infoAt(i));
  return spectrum;
}

/** The same by Jacobi's method. */
export function* syevj(session: Session, a: Matrices, isLower: boolean): Steps<Spectrum> {
  const { rows: n, count } = a;
  const spectrum = newSpectrum(session, a);
  const { handle, syevj: settings } = yield* session.solver();
  const how = [CUSOLVER_EIG_MODE_VECTOR, isLower ? lower : upper, n] as const;
  const matrix = (i: number) => [handle, ...how, a.at(i), n, spectrum.valuesAt(i)] as const;
  const routines = routinesOf(session.dtype);
  const work = elements(
    session,
    yield* session.measure(routines.syevjSize, ...matrix(0), settings),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(routines.syevj, ...matrix(i), ...work, spectrum.infoAt(i), settings);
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
  const { valuesAt, infoAt } = result;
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
    yield* session.measure(dn.cusolverDnXgesvd_bufferSize, ...argumentsFor(0)),
  );
  for (let i = 0; i < count; i++)
    yield* session.call(dn.cusolverDnXgesvd, ...argumentsFor(i), ...workspace, infoAt(i));
  return result;
}

/**
 * The same with vectors, by the polar method. Undefined if cuSOLVER has perturbed a matrix, as it does
 * with those that are badly conditioned: the result can then be wrong in every digit.
 */
export function* gesvdp(
  session: Session,
  a: Matrices,
  vectors: Vectors,
  mostCondition: number,
): Steps<Singular | undefined> {
  const { batch, rows: m, columns: n, count } = a;
  const u = new Matrices(session, batch, m, vectors === 'full' ? m : n);
  const v = new Matrices(session, batch, n, n);
  const spectrum = newSpectrum(session, a);
  const { handle, params } = yield* session.solver();
  const { values, info, valuesAt, infoAt } = spectrum;
  const how = [handle, params, CUSOLVER_EIG_MODE_VECTOR, vectors === 'full' ? 0 : 1, m, n] as const;
  const [type, real] = [dtypes[session.dtype].cuda, dtypes[realOf(session.dtype)].cuda];
  const outputs = (i: number) => [real, valuesAt(i), type, u.at(i), m, type, v.at(i), n] as const;
  const matrix = (i: number) => [...how, type, a.at(i), m, ...outputs(i), type] as const;
  const sizes = yield* session.measure(dn.cusolverDnXgesvdp_bufferSize, ...matrix(0));
  const workspace = workspaceOf(session, sizes);
  for (let i = 0; i < count; i++) {
    const perturbation = yield* session.call(
      dn.cusolverDnXgesvdp,
      ...matrix(i),
      ...workspace,
      infoAt(i),
    );
    if (perturbation !== 0) return undefined;
  }
  // It calls syevd, and it gives small singular values no more than the precision of the largest.
  v.checkUnitColumns(info);
  session.launch('find_ill_conditioned', values, count, n, mostCondition, info);
  return { ...spectrum, u: u.view, vh: v.conjugate().memory };
}

/** The same for a batch that {@link suitsJacobi}. */
export function* gesvdj(session: Session, a: Matrices, vectors: Vectors): Steps<Singular> {
  const { batch, rows: m, columns: n, count } = a;
  // It needs room for all the vectors, even if it is asked for none.
  const [u, v] = [new Matrices(session, batch, m, m), new Matrices(session, batch, n, n)];
  const spectrum = newSpectrum(session, a);
  const { handle, gesvdj: settings } = yield* session.solver();
  const { valuesAt, infoAt } = spectrum;
  const job = vectors === 'none' ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
  const { gesvdjBatched, gesvdjBatchedSize } = routinesOf(session.dtype);
  for (const [i, length] of chunksOf(count)) {
    const common = [handle, job, m, n, a.at(i), m, valuesAt(i), u.at(i), m, v.at(i), n] as const;
    const work = elements(
      session,
      yield* session.measure(gesvdjBatchedSize, ...common, settings, length),
    );
    yield* session.call(gesvdjBatched, ...common, ...work, infoAt(i), settings, length);
  }
  v.conjugate();
  return { ...spectrum, u: u.corner(m, vectors === 'full' ? m : n), vh: v.memory };
}
