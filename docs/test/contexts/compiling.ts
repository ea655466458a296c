import { Program } from '@cuda-ts/core';

export { stream } from './shared/stream.js';
export const code = await new Program(`
  __constant__ float weights[2][2];
  __global__ void first(float* out) { *out = weights[0][0]; }`).compile();
