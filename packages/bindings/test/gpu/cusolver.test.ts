import * as solver from '@cuda-ts/bindings/cusolver';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeLibrary, download, expectFloats, floats, untilTestEnds, zeros } from './math.js';

const { CUDA_R_32F: F32 } = solver.cudaDataType;
const { CUBLAS_FILL_MODE_LOWER: LOWER } = solver.cublasFillMode_t;
const { CUSOLVER_EIG_MODE_VECTOR: VECTORS } = solver.cusolverEigMode_t;

/** The arguments for what a `_bufferSize` has asked for. */
const workspace = ({ workspaceInBytesOnDevice: onDevice, workspaceInBytesOnHost: onHost }) => [
  zeros(onDevice),
  onDevice,
  new Uint8Array(onHost),
];

const infoIn = (address, length = 1) => download(address, new Int32Array(length));

describeLibrary('cusolver', () => {
  let handle, params;
  beforeAll(async () => {
    handle = await solver.cusolverDnCreate.async();
    params = solver.cusolverDnCreateParams();
  });
  afterAll(async () => {
    solver.cusolverDnDestroyParams(params);
    await solver.cusolverDnDestroy.async(handle);
  });

  test('solves a system on another thread', async () => {
    const [a, b, pivots, info] = [floats(1, 2, 3, 4), floats(7, 10), zeros(16), floats(9)];
    const matrix = [handle, params, 2, 2, F32, a, 2];
    const sizes = await solver.cusolverDnXgetrf_bufferSize.async(...matrix, F32);
    await solver.cusolverDnXgetrf.async(...matrix, pivots, F32, ...workspace(sizes), info);
    expect(infoIn(info)).toEqual([0]);
    await solver.cusolverDnXgetrs.async(
      handle,
      params,
      0,
      2,
      1,
      F32,
      a,
      2,
      pivots,
      F32,
      b,
      2,
      info,
    );
    expectFloats(b, [1, 2]);
  });

  test('finds singular values, with 23 parameters', () => {
    const [a, s, u, vt, info] = [floats(3, 4, 0, 5), zeros(8), zeros(16), zeros(16), floats(9)];
    const all = 'A'.charCodeAt(0);
    const args = [handle, params, all, all, 2, 2, F32, a, 2, F32, s, F32, u, 2, F32, vt, 2, F32];
    solver.cusolverDnXgesvd(
      ...args,
      ...workspace(solver.cusolverDnXgesvd_bufferSize(...args)),
      info,
    );
    expect(infoIn(info)).toEqual([0]);
    expectFloats(s, [Math.sqrt(45), Math.sqrt(5)]);
  });

  test('counts the eigenvalues between two scalars on the host', () => {
    const [a, w, info] = [floats(2, 1, 1, 2), zeros(8), floats(9)];
    const { CUSOLVER_EIG_RANGE_V } = solver.cusolverEigRange_t;
    const range = [Float32Array.of(2), Float32Array.of(4), 0, 0];
    const args = [
      handle,
      params,
      VECTORS,
      CUSOLVER_EIG_RANGE_V,
      LOWER,
      2,
      F32,
      a,
      2,
      ...range,
      F32,
      w,
      F32,
    ];
    const sizes = solver.cusolverDnXsyevdx_bufferSize(...args);
    expect(solver.cusolverDnXsyevdx(...args, ...workspace(sizes), info)).toBe(1n);
    expectFloats(w, [3]);
  });

  test('finds the eigenvalues of a batch', () => {
    const jacobi = untilTestEnds(
      solver.cusolverDnCreateSyevjInfo(),
      solver.cusolverDnDestroySyevjInfo,
    );
    const [a, w, info] = [floats(2, 1, 1, 2, 7, 0, 0, 5), zeros(16), floats(9, 9)];
    const args = [handle, VECTORS, LOWER, 2, a, 2, w];
    const length = solver.cusolverDnSsyevjBatched_bufferSize(...args, jacobi, 2);
    solver.cusolverDnSsyevjBatched(...args, zeros(4 * length), length, info, jacobi, 2);
    expect(infoIn(info, 2)).toEqual([0, 0]);
    expectFloats(w, [1, 3, 5, 7]);
  });
});
