import { TaskFailure } from '../../scripts/lib/failure.js';
import type { Package } from './packages.js';

/** The versions of one package that differ only in their patch number. */
export interface Series {
  package: Package;
  /** `0.1` */
  number: string;
  /** `release/core-0.1` */
  branch: string;
}

/** The series that a branch maintains, if it is a maintenance branch. */
export function seriesOfBranch(branch: string, packages: Package[]): Series | undefined {
  if (!branch.startsWith('release/')) return undefined;
  const [, shortName, number] = /^release\/([\w-]+)-(\d+\.\d+)$/.exec(branch) ?? [];
  if (!shortName || !number) {
    throw new TaskFailure(
      `${JSON.stringify(branch)} is not a series. Write one as release/core-0.1.`,
    );
  }
  const found = packages.find((each) => each.shortName === shortName);
  if (!found) {
    const known = packages.map((each) => each.shortName).join(', ');
    throw new TaskFailure(`There is no package "${shortName}". The packages are ${known}.`);
  }
  return { package: found, number, branch };
}

export function seriesNumber(version: string): string {
  return version.split('.', 2).join('.');
}

/** Whether a caret range of the earlier version leaves out the later. */
export function isBreaking(earlier: string, later: string): boolean {
  const parts = earlier.startsWith('0.') ? 2 : 1;
  return earlier.split('.', parts).join() !== later.split('.', parts).join();
}

export function isPrerelease(version: string): boolean {
  return version.includes('-');
}

/** Orders versions that are not prereleases. */
export function compareVersions(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}
