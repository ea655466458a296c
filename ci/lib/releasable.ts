import { TaskFailure } from '../../scripts/lib/failure.js';
import { pendingChangesets } from './changesets.js';
import { Git } from './git.js';
import { type Package, publicPackages, tagOf, unversioned } from './packages.js';
import { seriesNumber, seriesOfBranch } from './series.js';

export const mainBranch = 'main';

/** The packages whose present versions a branch may release. */
export function packagesOfBranch(repository: string, branch: string): Package[] {
  const packages = publicPackages(repository);
  if (branch === mainBranch) return packages.filter(({ version }) => version !== unversioned);
  const series = seriesOfBranch(branch, packages);
  if (!series) {
    throw new TaskFailure(
      `Releases come from ${mainBranch} or a maintenance branch, and this is ` +
        `${branch ? JSON.stringify(branch) : 'a detached HEAD'}. Name one with --branch.`,
    );
  }
  if (seriesNumber(series.package.version) !== series.number) {
    throw new TaskFailure(`${branch} cannot release ${tagOf(series.package)}.`);
  }
  return [series.package];
}

/** A release is of one commit, all of whose changes are in its changelogs. */
export function checkVersioned(repository: string): void {
  if (pendingChangesets(repository).length > 0) {
    throw new TaskFailure('There are pending changesets. Run "npm run release:version" first.');
  }
  const changed = new Git(repository).run('status', '--short', '--', 'packages', '.changeset');
  if (changed) throw new TaskFailure(`Commit these changes first:\n${changed}`);
}
