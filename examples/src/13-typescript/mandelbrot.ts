// Counts the steps that each point of a picture takes to leave the Mandelbrot set.
import { struct } from '@cuda-ts/core';
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const View = struct({ left: 'float32', top: 'float32', pixelSize: 'float32', limit: 'int32' });
const signature = [View, 'int32[][]'] as const;

export function compileMandelbrot(
  options?: KernelOptions,
): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, { left, top, pixelSize, limit }, counts) => {
      const row = gpu.blockIdx.y * gpu.blockDim.y + gpu.threadIdx.y;
      const column = gpu.index;
      if (row >= counts.shape[0] || column >= counts.shape[1]) return;
      const [cx, cy] = [gpu.fma(column, pixelSize, left), gpu.fma(row, pixelSize, top)];
      let [x, y, steps] = [0, 0, 0];
      for (; steps < limit && gpu.fma(x, x, y * y) <= 4; steps++) {
        [x, y] = [gpu.fma(x, x, cx - y * y), gpu.fma(2 * x, y, cy)];
      }
      counts[row][column] = steps;
    },
    { ...options, name: 'mandelbrot' },
  );
}
