/**
 * Matrix products, FFTs, solvers and sparse matrices, on core's arrays and with NumPy's meaning.
 * @see docs/math.md
 * @packageDocumentation
 */
export * from './factor.js';
export * from './fft.js';
export * from './matmul.js';
export * from './plans.js';
export * from './solve.js';
export { type LinAlgCode, LinAlgError } from './solvers/error.js';
export * from './sparse.js';
export * from './sparse/view.js';
export type * from './types.js';
