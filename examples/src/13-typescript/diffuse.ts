// One step of the heat equation: a five-point stencil. The border is left as it is.
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const signature = ['const float32[][]', 'float32[][]'] as const;

/** The plain way, with a thread for each element. */
export function compileSimpleDiffuse(
  options?: KernelOptions,
): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, heat, next) => {
      const [rows, columns] = heat.shape;
      const [i, j] = [gpu.blockIdx.y * gpu.blockDim.y + gpu.threadIdx.y, gpu.index];
      if (i < 1 || i >= rows - 1 || j < 1 || j >= columns - 1) return;
      const around = heat[i - 1][j] + heat[i + 1][j] + heat[i][j - 1] + heat[i][j + 1];
      next[i][j] = 0.5 * heat[i][j] + 0.125 * around;
    },
    { ...options, name: 'simpleDiffuse' },
  );
}

/** Faster, with four rows of a column in each thread. There must be six rows at least. */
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
