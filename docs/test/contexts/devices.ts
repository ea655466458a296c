import { Program } from '@cuda-ts/core';
import { stream } from './shared/stream.js';

export { cuMemsetD32Async } from '@cuda-ts/bindings/driver';
export { device, stream } from './shared/stream.js';
export const kernel = (await Program.fromFile('kernels.cu').compile()).getKernel('saxpy');
export const array = stream.empty(16, 'int32');
