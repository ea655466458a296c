import { unlessCode } from '../common/errors.js';
import type { Context } from '../context/context.js';

/** The ids that profilers show. Drivers for CUDA 13.0 and earlier do not tell them. */
export function readId<T>(context: Context, read: () => T): T | undefined {
  return unlessCode('ERR_CUDA_FUNCTION_NOT_FOUND', () => context.run(read));
}
