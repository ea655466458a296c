import { readHostMemory } from '@cuda-ts/bindings';
import { Program } from '@cuda-ts/core';

const source = `
  struct Pair { double scale; short offset; };
  extern "C" {
  __device__ int counter = 41;
  __global__ void fill(int* out, int value) { out[threadIdx.x] = value + threadIdx.x; }
  __global__ void scale(double* out, char tag, Pair pair) { *out = pair.scale * tag + pair.offset; }
  __global__ void nothing() {}
  __global__ void sample(float* out, cudaTextureObject_t texture, float x) {
    *out = tex2D<float>(texture, x, 0.5f);
  }
  __global__ void clusterSize(unsigned* out) { asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out)); }
  }`;

/** The tests' kernels, for device 0. */
export function compileKernels(target: 'cubin' | 'ptx') {
  return new Program(source).compileSync(target);
}

export const pair = (scale: number, offset: number) =>
  Buffer.concat(
    [Float64Array.of(scale), Int16Array.of(offset, 0, 0, 0)].map(({ buffer }) =>
      Buffer.from(buffer),
    ),
  );

export const hostInts = (address: bigint, length: number) => [
  ...readHostMemory(address, new Int32Array(length)),
];
