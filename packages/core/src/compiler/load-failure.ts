import { hasCode, withAdvice } from '../common/errors.js';
import { describeVersion, releaseOf } from './backends/releases.js';
import { type CodeParts, unitsOf } from './parts.js';

/** Adds what the driver leaves out when it refuses code. */
export function explainLoadFailure(parts: CodeParts, error: Error, deviceArch: string): Error {
  const variants = unitsOf(parts).flat();
  if (hasCode(error, 'CUDA_ERROR_NO_BINARY_FOR_GPU')) {
    const archs = [...new Set(variants.map(({ arch }) => arch))].join(', ');
    return withAdvice(
      error,
      `The code was built for another GPU (${archs}): this one is ${deviceArch}.`,
    );
  }
  const ptx = variants.find(({ form }) => form === 'ptx');
  if (ptx && hasCode(error, 'CUDA_ERROR_UNSUPPORTED_PTX_VERSION')) {
    const versions = `${describeVersion(ptx)}, and the driver is for CUDA ${releaseOf('driver')}`;
    return withAdvice(error, `The code is ${versions}. Compile to 'cubin' instead.`);
  }
  return error;
}
