// One step of the heat equation: a five-point stencil. The border is left as it is. Each thread
// takes four rows of one column, so there must be six rows at least.
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const signature = ['const float32[][]', 'float32[][]'] as const;

export function compileDiffuse(
  options?: KernelOptions,
): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, heat, next) => {
      const [rows, columns] = heat.shape;
      const j = gpu.index;
      if (j < 1 || j >= columns - 1) return;
      const step = (i: number): number =>
        0.5 * heat[i][j] +
        0.125 * (heat[i - 1][j] + heat[i + 1][j] + heat[i][j - 1] + heat[i][j + 1]);

      // The last block moves up to fit. Loads all come before stores, so that they overlap.
      const top = Math.min(4 * gpu.blockIdx.y, rows - 6);
      const results = [step(top + 1), step(top + 2), step(top + 3), step(top + 4)];
      for (const k of [0, 1, 2, 3]) next[top + (k + 1)][j] = results[k];
    },
    { ...options, name: 'diffuse' },
  );
}
