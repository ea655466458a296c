import { compileWith } from './shared/saxpy.js';
import { stream } from './shared/stream.js';

export { GraphDefinition, GraphMemoryResource, GraphNode } from '@cuda-ts/core';
export { n, x, y } from './shared/saxpy.js';
export { config, device, stream } from './shared/stream.js';

const code = await compileWith(`
  __global__ void touch(float* values) { values[0] = 1; }
  __global__ void iterate(float* state, float* error) { *state += *error /= 2; }
  __global__ void test(cudaGraphConditionalHandle more, const float* error) {
    cudaGraphSetConditional(more, *error > 1e-6f);
  }`);

export const saxpy = code.getKernel('saxpy');
export const kernel = code.getKernel('touch');
export const iterate = code.getKernel('iterate');
export const test = code.getKernel('test');
export const state = stream.zeros(1, 'float32');
export const error = await stream.upload(Float32Array.of(1));
