// The acceleration of each body by all the others. A block of 256 threads shares tiles of them.
import { struct } from '@cuda-ts/core';
import { arrayOf, kernel, type KernelOptions, type TranslatedKernel } from '@cuda-ts/kernel';

// Aligned to its size, so that one instruction loads a whole body.
export const Body = struct(
  { x: 'float32', y: 'float32', z: 'float32', mass: 'float32' },
  { align: 16 },
);
export const softening = 0.01;

const signature = [arrayOf(Body, { const: true }), 'float32x3[]'] as const;

export function compileGravity(
  options?: KernelOptions,
): Promise<TranslatedKernel<typeof signature>> {
  return kernel(
    signature,
    (gpu, bodies, accelerations) => {
      const { fma, imports } = gpu;
      const tile = gpu.shared(imports.Body, 256);
      const [i, t] = [gpu.index, gpu.threadIdx.x];
      const { x, y, z } = bodies[Math.min(i, bodies.length - 1)];
      let [ax, ay, az] = [0, 0, 0];

      for (let start = 0; start < bodies.length; start += tile.length) {
        if (start + t < bodies.length) tile[t] = bodies[start + t];
        else tile[t].mass = 0;
        gpu.syncThreads();
        for (const other of tile) {
          const [dx, dy, dz] = [other.x - x, other.y - y, other.z - z];
          const near = gpu.rsqrt(fma(dx, dx, fma(dy, dy, fma(dz, dz, imports.softening))));
          const pull = other.mass * near * near * near;
          [ax, ay, az] = [fma(pull, dx, ax), fma(pull, dy, ay), fma(pull, dz, az)];
        }
        gpu.syncThreads();
      }
      if (i < bodies.length) accelerations[i] = [ax, ay, az];
    },
    { ...options, name: 'gravity', imports: { Body, softening } },
  );
}
