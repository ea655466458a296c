/**
 * What the entry points (`@cuda-ts/bindings/driver`, `/nvrtc`, `/nvjitlink`) have in common.
 * @packageDocumentation
 */
export { CudaError, type CudaFailure, LoadError } from './errors.js';
export type { Bytes, Handle } from './types.js';
