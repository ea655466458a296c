import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { InstallRoute } from './types.js';

/** Lists the packages asked for, and marks the folder as ours to replace or remove. */
const recordIn = (folder: string): string => join(folder, '.cuda-ts-packages');
const textOf = (packages: readonly string[]): string => `${packages.toSorted().join('\n')}\n`;

export const hasRecord = (folder: string): boolean => existsSync(recordIn(folder));

export function writeRecord(folder: string, packages: readonly string[]): void {
  writeFileSync(recordIn(folder), textOf(packages));
}

export function hasPackages(folder: string, packages: readonly string[]): boolean {
  return hasRecord(folder) && readFileSync(recordIn(folder), 'utf8') === textOf(packages);
}

/** All of NVIDIA's wheels have names that start alike, and none of our conda packages does. */
export function routeOf(folder: string): InstallRoute {
  return readFileSync(recordIn(folder), 'utf8').startsWith('nvidia-') ? 'pip' : 'conda';
}
