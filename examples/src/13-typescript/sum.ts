// Adds an array to total[0]. Each block of 256 threads adds its share up in shared memory.
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const signature = ['const float32[]', 'float32[]'] as const;

export function compileSum(options?: KernelOptions): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, x, total) => {
      const partial = gpu.shared('float32', 256);
      const t = gpu.threadIdx.x;
      let sum = 0;
      for (let i = gpu.index; i < x.length; i += gpu.stride) sum += x[i];
      partial[t] = sum;
      for (let count = 128; count > 0; count >>= 1) {
        gpu.syncThreads();
        if (t < count) partial[t] += partial[t + count];
      }
      if (t === 0) gpu.atomic.add(total, 0, partial[0]);
    },
    { ...options, name: 'sum' },
  );
}
