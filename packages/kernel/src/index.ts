/**
 * Compiles TypeScript functions to CUDA kernels that mean what JavaScript says.
 * @packageDocumentation
 */
export { KernelSyntaxError } from './errors.js';
export type * from './gpu.js';
export * from './kernel.js';
export type { TranslateOptions } from './options.js';
export {
  type ArrayOf,
  arrayOf,
  type ElementName,
  type ElementType,
  type ParameterSpec,
  type Rank,
} from './signature.js';
export { type DeviceFunction, translate } from './translate.js';
