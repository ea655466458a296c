/**
 * Compiles TypeScript functions to CUDA kernels that mean what JavaScript says.
 * @packageDocumentation
 */
import { cppType } from '@cuda-ts/core';
import { parse } from 'acorn';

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

// Every kernel needs core's compiler and the parser. These calls load them with this package, or the
// first `kernel()` would hold up the event loop three times as long.
cppType('float32');
parse('', { ecmaVersion: 'latest' });
