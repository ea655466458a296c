import { Program } from '@cuda-ts/core';

process.env.CUDA_TS_CACHE_DIR = process.cwd();

export const program = Program.fromFile('kernels.cu');
