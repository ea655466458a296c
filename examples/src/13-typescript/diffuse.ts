// One step of the heat equation: a five-point stencil. The border is left as it is.
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const signature = ['const float32[][]', 'float32[][]'] as const;

export function compileDiffuse(
  options?: KernelOptions,
): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, heat, next) => {
      const [rows, columns] = heat.shape;
      const i = gpu.blockIdx.y * gpu.blockDim.y + gpu.threadIdx.y;
      const j = gpu.index;
      if (i < 1 || i >= rows - 1 || j < 1 || j >= columns - 1) return;
      const around = heat[i - 1][j] + heat[i + 1][j] + heat[i][j - 1] + heat[i][j + 1];
      next[i][j] = 0.5 * heat[i][j] + 0.125 * around;
    },
    { ...options, name: 'diffuse' },
  );
}
