// The routines that have a name for each dtype, where cuSOLVER's newer ones take it as an argument.
import * as blas from '@cuda-ts/bindings/cublas';
import * as dn from '@cuda-ts/bindings/cusolver';
import type { FloatName } from '../types.js';

const routines = {
  float32: {
    getrfBatched: blas.cublasSgetrfBatched,
    trsm: blas.cublasStrsm,
    trsmBatched: blas.cublasStrsmBatched,
    potrfBatched: dn.cusolverDnSpotrfBatched,
    orgqr: dn.cusolverDnSorgqr,
    orgqrSize: dn.cusolverDnSorgqr_bufferSize,
    syevj: dn.cusolverDnSsyevj,
    syevjSize: dn.cusolverDnSsyevj_bufferSize,
    gesvdjBatched: dn.cusolverDnSgesvdjBatched,
    gesvdjBatchedSize: dn.cusolverDnSgesvdjBatched_bufferSize,
  },
  float64: {
    getrfBatched: blas.cublasDgetrfBatched,
    trsm: blas.cublasDtrsm,
    trsmBatched: blas.cublasDtrsmBatched,
    potrfBatched: dn.cusolverDnDpotrfBatched,
    orgqr: dn.cusolverDnDorgqr,
    orgqrSize: dn.cusolverDnDorgqr_bufferSize,
    syevj: dn.cusolverDnDsyevj,
    syevjSize: dn.cusolverDnDsyevj_bufferSize,
    gesvdjBatched: dn.cusolverDnDgesvdjBatched,
    gesvdjBatchedSize: dn.cusolverDnDgesvdjBatched_bufferSize,
  },
  complex64: {
    getrfBatched: blas.cublasCgetrfBatched,
    trsm: blas.cublasCtrsm,
    trsmBatched: blas.cublasCtrsmBatched,
    potrfBatched: dn.cusolverDnCpotrfBatched,
    orgqr: dn.cusolverDnCungqr,
    orgqrSize: dn.cusolverDnCungqr_bufferSize,
    syevj: dn.cusolverDnCheevj,
    syevjSize: dn.cusolverDnCheevj_bufferSize,
    gesvdjBatched: dn.cusolverDnCgesvdjBatched,
    gesvdjBatchedSize: dn.cusolverDnCgesvdjBatched_bufferSize,
  },
  complex128: {
    getrfBatched: blas.cublasZgetrfBatched,
    trsm: blas.cublasZtrsm,
    trsmBatched: blas.cublasZtrsmBatched,
    potrfBatched: dn.cusolverDnZpotrfBatched,
    orgqr: dn.cusolverDnZungqr,
    orgqrSize: dn.cusolverDnZungqr_bufferSize,
    syevj: dn.cusolverDnZheevj,
    syevjSize: dn.cusolverDnZheevj_bufferSize,
    gesvdjBatched: dn.cusolverDnZgesvdjBatched,
    gesvdjBatchedSize: dn.cusolverDnZgesvdjBatched_bufferSize,
  },
};

/** They differ only in the type of `trsm`'s factor. */
export function routinesOf(dtype: FloatName): (typeof routines)['float32'] {
  return routines[dtype] as (typeof routines)['float32'];
}
