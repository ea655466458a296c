import { format } from 'prettier';
import { TaskFailure } from '../../scripts/lib/failure.js';
import { patchChangeset } from '../lib/changesets.js';
import type { Git } from '../lib/git.js';
import { type Package, publicPackages } from '../lib/packages.js';
import type { Series } from '../lib/series.js';
import { type Base, isApplied } from './base.js';
import { changesOf, filesOf, type Fix } from './fix.js';
import { Workbench } from './workbench.js';

export interface Backport {
  fix: Fix;
  series: Series;
  base: Base;
  workBranch: string;
  /** The other packages whose part of the fix may be left out. */
  mayLeaveOut: Package[];
}

const isIn = ({ folder }: Package, file: string): boolean => file.startsWith(`${folder}/`);

/** These record the releases of the branch that the fix comes from. */
function isReleaseRecord(file: string): boolean {
  return /^(\.changeset\/[^/]+\.md|packages\/[^/]+\/CHANGELOG\.md)$/.test(file);
}

/** The other packages that the fix changes, beyond their tests. */
export function otherPackages(git: Git, { fix, series }: Backport): Package[] {
  const files = fix.commits
    .flatMap((commit) => filesOf(git, commit))
    .filter((file) => !isReleaseRecord(file));
  if (!files.some((file) => isIn(series.package, file))) {
    throw new TaskFailure(`The fix changes nothing in ${series.package.folder}.`);
  }
  return publicPackages(git.folder).filter(
    (each) =>
      each.name !== series.package.name &&
      files.some((file) => isIn(each, file) && !file.startsWith(`${each.folder}/test/`)),
  );
}

/** Makes the work branch. Returns false, and makes none, if the base has the fix already. */
export async function prepareWorkBranch(git: Git, backport: Backport): Promise<boolean> {
  const { fix, series, base, workBranch, mayLeaveOut } = backport;
  const { name } = series.package;
  const others = otherPackages(git, backport);
  const unhandled = others.filter((each) => !mayLeaveOut.some((may) => may.name === each.name));
  if (unhandled.length > 0) {
    throw new TaskFailure(
      `The fix also changes ${unhandled.map((each) => each.name).join(' and ')}, which ` +
        `${series.branch} does not release. Name a series of each package, or pass --partial.`,
    );
  }

  const commits = fix.commits.filter((commit) => !isApplied(git, base, commit));
  const bench = new Workbench(git, `${series.name}-${fix.id}`, base.commit);
  bench.pick(commits, (file) => isReleaseRecord(file) || others.some((each) => isIn(each, file)));
  // The branch may have moved on while a conflict was being resolved.
  const isNeeded = bench.git.changedFiles(`${base.commit}...HEAD`).length > 0;
  if (isNeeded) {
    const changes = changesOf(git, commits, name);
    const larger = changes.find(({ bump }) => bump === 'minor' || bump === 'major');
    if (larger) console.warn(`The fix is a ${larger.bump} change of ${name}, and here a patch.`);
    const summary = changes.map((change) => change.summary).join('\n\n') || fix.title;
    bench.commitFile(
      `.changeset/backport-${fix.id}.md`,
      await format(patchChangeset(name, summary), { parser: 'markdown', singleQuote: true }),
      'Describe the backport in a changeset',
    );
    git.run('branch', workBranch, bench.git.run('rev-parse', 'HEAD'));
  }
  if (!bench.remove()) console.warn(`${bench.git.folder} is kept, as it has files of yours.`);
  return isNeeded;
}
