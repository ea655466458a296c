import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const kernelFolder = fileURLToPath(new URL('../kernels/', import.meta.url));

export function readKernelFile(name: string): string {
  return readFileSync(kernelFolder + name, 'utf8');
}
