import { Program } from '@cuda-ts/core';

export { GraphicsResource, Program, StridedMemoryView, TensorMap } from '@cuda-ts/core';
export { device, stream } from './shared/stream.js';

const code = await new Program('__global__ void animate(float* p, float t) { *p = t; }').compile();
export const animate = code.getKernel('animate');
export const [bufferName, grid, block, time] = [16, 1, 1, 0.5];
