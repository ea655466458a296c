export const one = { grid: 1, block: 1 };

export const kernels = `
  __global__ void set(int* out, int value) { *out = value; }
  __global__ void copyOne(int* to, const int* from) { *to = *from; }
  __global__ void increment(unsigned char* bytes, size_t n) {
    size_t step = gridDim.x * (size_t)blockDim.x;
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += step) ++bytes[i];
  }
  __global__ void pause(long long milliseconds) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < milliseconds * 1000000);
  }
  // Runs until the host opens the gate, or for a minute if the test has failed to.
  __global__ void waitAt(const volatile int* gate) {
    for (int i = 0; i < 600000 && !*gate; ++i) __nanosleep(100000);
  }`;

/** The start of a script for a child process. */
export const prelude = `
  import { Device, Program } from '@cuda-ts/core';
  const code = await new Program(${JSON.stringify(kernels)}).compile();
  const device = Device.get();
  await code.load(device);
  const stream = device.createStream();
  const one = { grid: 1, block: 1 };
`;
