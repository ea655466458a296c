import * as cu from '@cuda-ts/bindings/driver';
import { Program } from '@cuda-ts/core';
import { device, stream as queue } from './shared/stream.js';

const source = `extern "C" __global__ void raw_saxpy(float a, const float* x, float* y, size_t n) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}`;
const code = await new Program(source).compile();
device.setCurrent();

export { cu };
export const stream = queue.handle;
export const f = code.getKernel('raw_saxpy').getFunction(device);
export const x = cu.cuMemAlloc(12);
export const y = cu.cuMemAlloc(12);
export const type = cu.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
export const address = cu.cuMemAlloc(128);
export const ptx = '.version 8.0\n.target sm_75\n.address_size 64\n.entry nothing() { ret; }';
// Exported so that its collection does not unload `f`.
export { code, queue };
