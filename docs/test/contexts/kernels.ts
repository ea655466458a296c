import { struct } from '@cuda-ts/core';
import { compileWith } from './shared/saxpy.js';
import { stream } from './shared/stream.js';

export { n, x, y } from './shared/saxpy.js';
export { config, stream } from './shared/stream.js';
export const bodies = stream.zeros(8, struct({ position: 'float32x4', mass: 'float32' }));
export const code = await compileWith(`
  struct Body { float4 position; float mass; };
  __global__ void step(Body* bodies, Body sun, size_t n) {
    if (threadIdx.x < n) bodies[threadIdx.x].mass += sun.mass;
  }`);
