// Runs saxpy from the cache. Its status is that of harness/whole-process.ts, which it must not load.
import { Device, Program } from '@cuda-ts/core';

const code = await new Program(`
  extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  }`).compile();

const stream = Device.get().createStream();
const x = await stream.upload(new Float32Array([1, 2, 3]));
const y = await stream.upload(new Float32Array([10, 20, 30]));
stream.launch(code.getKernel('saxpy'), { grid: 1, block: 256 }, 2, x, y, 3);
process.exitCode = (await stream.download(y)).join() === '12,24,36' ? 42 : 1;
