/**
 * What the entry points (`@cuda-ts/bindings/driver`, `/nvrtc` and so on) have in common.
 * @see docs/bindings.md
 * @packageDocumentation
 */
export { CallThread } from './call-thread.js';
export { CudaError, type CudaFailure, LoadError } from './errors.js';
export { readHostMemory, writeHostMemory } from './memory.js';
export { owned } from './owned.js';
export type { Bytes, Handle, KernelArguments, NativeCallback } from './types.js';
