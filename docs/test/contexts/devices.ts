import { Program } from '@cuda-ts/core';

export { device, stream } from './shared/stream.js';
export const kernel = (await Program.fromFile('kernels.cu').compile()).getKernel('saxpy');
