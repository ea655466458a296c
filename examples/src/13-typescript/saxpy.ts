// y = a * x + y, with a thread for each element.
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const signature = ['float32', 'const float32[]', 'float32[]'] as const;

export function compileSaxpy(options?: KernelOptions): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, a, x, y) => {
      const i = gpu.index;
      if (i < x.length) y[i] += a * x[i];
    },
    { ...options, name: 'saxpy' },
  );
}
