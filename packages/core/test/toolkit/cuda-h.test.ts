import { Program } from '@cuda-ts/core';
import { expect, test } from 'vitest';

test.each([{}, { deviceAsDefaultExecutionSpace: true }])(
  'cuda.h gives its types with %j',
  (options) => {
    const source = `
    #include <cuda.h>
    #include <cudaTypedefs.h>
    #include <cuda/barrier>
    #ifdef _WIN32
    #error The wrapper has left this defined
    #endif
    __global__ void k(const __grid_constant__ CUtensorMap, CUdeviceptr) {}`;
    const code = new Program(source, { arch: 'sm_90', ...options }).compileSync();
    expect(code.log).toBe('');
    expect(code.getKernel('k').parameters).toMatchObject([
      { type: 'struct', size: 128 },
      { type: 'uint64' },
    ]);
  },
);
