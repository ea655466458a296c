import { execFileSync } from 'node:child_process';
import { Device } from '@cuda-ts/core';

const command = 'node_modules/@cuda-ts/core/bin/cuda-ts.js';
const options = ['--arch', Device.get().arch, '--out', 'kernels.js'];
execFileSync(process.execPath, [command, 'compile', 'kernels.cu', ...options]);
