import { Program } from '@cuda-ts/core';

export { ManagedMemoryResource } from '@cuda-ts/core';
export { device } from './shared/stream.js';
export const kernel = (await Program.fromFile('kernels.cu').compile()).getKernel('saxpy');
