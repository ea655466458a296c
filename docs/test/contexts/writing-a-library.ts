export { cuMemAlloc, cuMemFree, cuMemsetD8Async } from '@cuda-ts/bindings/driver';
export { CudaObject } from '@cuda-ts/core';
export { device, stream } from './shared/stream.js';
