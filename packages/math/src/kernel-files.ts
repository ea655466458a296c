import { readFileSync } from 'node:fs';

export function readKernelFile(name: string): string {
  return readFileSync(new URL(`../kernels/${name}`, import.meta.url), 'utf8');
}
