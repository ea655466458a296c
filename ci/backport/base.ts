import { TaskFailure } from '../../scripts/lib/failure.js';
import type { Git } from '../lib/git.js';
import { compareVersions, isPrerelease, type Series, seriesNumber } from '../lib/series.js';

/** Where a backport starts. */
export interface Base {
  commit: string;
  /** The tag that the maintenance branch is to be made from, if there is no such branch yet. */
  fromTag?: string;
}

function newestTag(git: Git, { package: { name, shortName }, number }: Series): string {
  const versions = git
    .lines('tag', '--list', `${name}@*`)
    .map((tag) => tag.slice(name.length + 1))
    .filter((version) => !isPrerelease(version))
    .toSorted(compareVersions);
  const newest = versions.findLast((version) => seriesNumber(version) === number);
  if (newest) return `${name}@${newest}`;
  const known = new Set(versions.map((version) => `${shortName}-${seriesNumber(version)}`));
  const hint = known.size > 0 ? `Its series are ${[...known].join(', ')}` : 'It has no tags';
  throw new TaskFailure(`${name} has no release ${number}.x. ${hint}.`);
}

export function baseOf(git: Git, series: Series, remote: string): Base {
  const tag = newestTag(git, series);
  const tagged = git.run('rev-parse', `refs/tags/${tag}^{commit}`);
  const commit =
    git.resolve(`refs/remotes/${remote}/${series.branch}`) ??
    git.resolve(`refs/heads/${series.branch}`);
  if (!commit) return { commit: tagged, fromTag: tag };
  if (!git.contains(commit, tagged)) {
    throw new TaskFailure(`${series.branch} lacks the release ${tag}. Merge that tag into it.`);
  }
  return { commit };
}

/** Whether a commit is in the base, itself or as a cherry-pick. */
export function isApplied(git: Git, base: Base, commit: string): boolean {
  if (git.contains(base.commit, commit)) return true;
  const grep = `--grep=(cherry picked from commit ${commit})`;
  return git.run('rev-list', '--max-count=1', '--fixed-strings', grep, base.commit) !== '';
}
