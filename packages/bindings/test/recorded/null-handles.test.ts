// Some of the math libraries follow some handles without a check.
import { expect, test } from 'vitest';
import { called, entryPoint, major } from '../recorder/library.js';

const [lt, solver, sparse] = ['cublaslt', 'cusolver', 'cusparse'].map((name) =>
  entryPoint(`${major}/${name}`),
);

test.each([
  ['handle', (handle) => solver.cusolverDnSetStream(handle, null)],
  ['info', (info) => solver.cusolverDnXsyevjSetTolerance(info, 0.5)],
  ['params', (params) => solver.cusolverDnSetAdvOptions(params, 0, 0)],
  ['operationDesc', (it) => lt.cublasLtMatmulAlgoGetHeuristic(1n, it, 1n, 1n, 1n, 1n, 1n, 1)],
  ['dnVecDescr', (vector) => sparse.cusparseDnVecGetValues(vector)],
  ['plan', (plan) => sparse.cusparseSpMMOp_destroyPlan(plan)],
])('a null %s is refused', (name, call) => {
  expect(() => call(null)).toThrow(`${name} must be a handle, but got null`);
  expect(() => call(0n)).toThrow(`${name} must be a handle, but got 0n`);
  expect(called).toEqual([]);
  call(1n);
  expect(called).toHaveLength(1);
});

test("a solver's params may be null, for the defaults", () => {
  solver.cusolverDnXpotrf_bufferSize(1n, null, 0, 1, 0, 16n, 1, 0);
  expect(called).toEqual(['cusolverDnXpotrf_bufferSize']);
});
