// Compiles kernels ahead of time, and runs them where there is no toolkit.
//
// This file plays two machines. One has a toolkit and needs no GPU: there `cuda-ts compile` turns
// histogram.cu into a module, as your build script would. The other has only the driver, and runs
// app.ts, which imports that module.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const pathOf = (file: string, base = import.meta.url): string => fileURLToPath(new URL(file, base));

function node(args: string[], env = process.env): void {
  const { status } = spawnSync(process.execPath, args, { env, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

// In a package.json: cuda-ts compile histogram.cu --arch sm_75,sm_80,… --out kernels.ts
// Each sm_ is machine code, and compute_90 is PTX for the GPUs that came later.
node([
  pathOf('../bin/cuda-ts.js', import.meta.resolve('@cuda-ts/core')),
  'compile',
  pathOf('../../kernels/histogram.cu'),
  '--arch=sm_75,sm_80,sm_90,compute_90',
  `--out=${pathOf('kernels.js')}`,
  '--quiet',
]);

// CUDA_TS_TOOLKIT confines the search for a toolkit to one folder, and this one has none.
node([pathOf('app.js')], { ...process.env, CUDA_TS_TOOLKIT: pathOf('.') });
