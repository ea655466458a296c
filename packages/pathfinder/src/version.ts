import type { Major } from './types.js';

/** Orders dotted numbers; a missing part counts as 0. */
export function compareVersions(left: string, right: string): number {
  const a = left.split('.');
  const b = right.split('.');
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const difference = Number(a[index] ?? 0) - Number(b[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

export function majorOf(version: string): number {
  return Number.parseInt(version, 10);
}

/** For a number that is known to be a supported major. */
export function asMajor(major: number | undefined): Major {
  return major === 12 ? 12 : 13;
}

/** `'13.2'` of `'13.2.51'`. */
export function releaseOf(version: string): string {
  return version.split('.', 2).join('.');
}

/** `'13.2.51'` of `libnvrtc.so.13.2.51`. A bare major tells too little to count. */
export function versionInName(path: string): string | undefined {
  return /\.so\.(\d+(?:\.\d+)+)$/.exec(path)?.[1];
}

/** Sorts names such as `cuda-12.9` and `python3.12` by the version that ends them. */
export function newestFirst(names: readonly string[]): string[] {
  const version = (name: string): string => /\d+(\.\d+)*$/.exec(name)?.[0] ?? '0';
  return names.toSorted((a, b) => compareVersions(version(b), version(a)));
}
