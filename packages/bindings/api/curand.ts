import type { LibraryDescription } from './description.js';
import { address } from './roles.js';

export const curand: LibraryDescription = {
  name: 'curand',
  file: 'curand',
  devPackage: 'libcurand-dev',
  headers: ['curand.h'],
  prefix: /^curand/,
  // The library does not export them.
  leftOut: 'curandGenerateBinomial(Method)?',
  only: /^CURAND_/,
  status: 'curandStatus_t',
  reference: 'cuda/curand/index.html',
  usesContext: true,
  isLarge: true,
  destroyers: {
    'curandCreateGenerator(Host)?': 'curandDestroyGenerator',
    curandCreatePoissonDistribution: 'curandDestroyDistribution',
  },
  blocks: { cpu: 'curandCreate.*', gpu: 'curandDestroy.* curandGenerate.*' },
  regular: `
    curandCreateGenerator(Host)? curandCreatePoissonDistribution curandGetProperty curandGetVersion`,
  rules: {
    // Nothing tells a host generator from a device's, so a typed array could reach a kernel.
    'curandGenerate.*': { outputPtr: address },
    // Megabytes of tables that the library owns, on the host.
    'curandGet(DirectionVectors|ScrambleConstants)(32|64)': {
      'vectors constants': { role: 'out', of: 'void *' },
    },
  },
  functions: {},
};
