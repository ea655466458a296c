// c = a * b, for matrices. A block of 32 x 32 threads takes both through shared memory in tiles.
import { kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

const signature = ['const float32[][]', 'const float32[][]', 'float32[][]'] as const;

export function compileMultiply(
  options?: KernelOptions,
): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, a, b, c) => {
      const side = 32;
      const left = gpu.shared('float32', [side, side]);
      const right = gpu.shared('float32', [side, side]);
      const { x, y } = gpu.threadIdx;
      const row = gpu.blockIdx.y * side + y;
      const column = gpu.blockIdx.x * side + x;
      const [rows, depth] = a.shape;
      const columns = b.shape[1];

      let sum = 0;
      for (let start = 0; start < depth; start += side) {
        // Threads outside the matrices still have to reach the barriers.
        left[y][x] = row < rows && start + x < depth ? a[row][start + x] : 0;
        right[y][x] = start + y < depth && column < columns ? b[start + y][column] : 0;
        gpu.syncThreads();
        for (let k = 0; k < side; k++) sum = gpu.fma(left[y][k], right[k][x], sum);
        gpu.syncThreads();
      }
      if (row < rows && column < columns) c[row][column] = sum;
    },
    { ...options, name: 'multiply' },
  );
}
