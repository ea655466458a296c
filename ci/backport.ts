import { TaskFailure } from '../scripts/lib/failure.js';
import { baseOf, isApplied } from './backport/base.js';
import { type Fix, fixOfCommits } from './backport/fix.js';
import {
  fixOfPullRequest,
  labelledSeries,
  openPullRequest,
  readPullRequest,
} from './backport/github.js';
import { type Backport, otherPackages, prepareWorkBranch } from './backport/prepare.js';
import { Git } from './lib/git.js';
import { parseOptions } from './lib/options.js';
import { publicPackages } from './lib/packages.js';
import { parseSeries } from './lib/series.js';

const usage = `Usage: npm run backport -- [--to <series>]... [options] <commit or a..b>...
       npm run backport -- [--to <series>]... [options] --pull-request <number>

Cherry-picks a fix onto a work branch, backport/<series>/<id>, with a patch changeset.
That starts from release/<series>, which is made from the series' newest tag if need be.
Your checkout is not touched. After a conflict, resolve it and run the same command again.

  --to <series>            A package and its minor version, such as core-0.1
  --pull-request <number>  A merged pull request, read with gh. Without --to, its labels
                           name the series, as "backport core-0.1" does
  --partial                Leaves out what the fix changes in other packages
  --push                   Pushes the work branch, and the maintenance branch if it is new
  --open                   Pushes, and opens a pull request with gh
  --remote <name>          The remote to fetch from and push to (origin)`;

interface Delivery {
  remote: string;
  push: boolean;
  open: boolean;
}

function fetchHistory(git: Git, remote: string): void {
  const isShallow = git.run('rev-parse', '--is-shallow-repository') === 'true';
  const branches = `+refs/heads/*:refs/remotes/${remote}/*`;
  // Pruning forgets work branches that were deleted on the remote. It must not reach local tags.
  const options = ['--quiet', '--tags', '--prune', '--no-prune-tags'];
  git.run('fetch', ...options, ...(isShallow ? ['--unshallow'] : []), '--', remote, branches);
}

function describe(git: Git, backport: Backport): string {
  const leftOut = otherPackages(git, backport).map(({ name }) => name);
  const lines = [
    `Backports these to ${backport.series.branch}:\n`,
    ...backport.fix.commits.map((commit) => `- ${git.show(commit, '%h %s')}`),
  ];
  if (leftOut.length > 0) {
    lines.push(
      `\nThe changes to ${leftOut.join(' and ')} are left out. If ${backport.series.package.name}` +
        ' needs them, see docs/releasing.md.',
    );
  }
  return lines.join('\n');
}

/** Each step is skipped if an earlier run has done it. */
async function carryOut(git: Git, backport: Backport, delivery: Delivery): Promise<void> {
  const { fix, series, base, workBranch } = backport;
  const { remote } = delivery;
  const onRemote = (branch: string): boolean => !!git.resolve(`refs/remotes/${remote}/${branch}`);
  const isLocal = (): boolean => !!git.resolve(`refs/heads/${workBranch}`);

  const isNeeded =
    !fix.commits.every((commit) => isApplied(git, base, commit)) &&
    (isLocal() || onRemote(workBranch) || (await prepareWorkBranch(git, backport)));
  if (!isNeeded) {
    console.log(`${base.fromTag ?? series.branch} has this fix already.`);
    return;
  }
  if (base.fromTag) {
    git.run('branch', series.branch, base.commit);
    console.log(`Made ${series.branch} from ${base.fromTag}.`);
  }
  const body = describe(git, backport);
  console.log(`${body}\n\nThe work branch is ${workBranch}.`);
  if (!delivery.push) {
    console.log('Run this again with --push or --open to send it.');
    return;
  }

  const branches = [
    ...(onRemote(series.branch) ? [] : [series.branch]),
    ...(isLocal() ? [workBranch] : []),
  ];
  if (branches.length > 0) {
    git.run('push', '--atomic', '--', remote, ...branches.map((name) => `refs/heads/${name}`));
    console.log(`Pushed ${branches.join(' and ')}.`);
  }
  if (delivery.open) {
    const title = `[${series.name}] ${fix.title}`;
    console.log(openPullRequest(git, { base: series.branch, head: workBranch, title, body }));
  }
}

export async function run(args: string[], repository = process.cwd()): Promise<void> {
  const parsed = parseOptions(usage, {
    args,
    allowPositionals: true,
    options: {
      to: { type: 'string', multiple: true },
      'pull-request': { type: 'string' },
      partial: { type: 'boolean' },
      push: { type: 'boolean' },
      open: { type: 'boolean' },
      remote: { type: 'string' },
    },
  });
  if (!parsed) return;
  const { values, positionals } = parsed;
  const { to, 'pull-request': number, partial, open = false, remote = 'origin' } = values;
  const push = open || (values.push ?? false);
  if (positionals.length > 0 === (number !== undefined)) {
    throw new TaskFailure(`Name either commits or a pull request.\n\n${usage}`);
  }

  const git = new Git(repository);
  const packages = publicPackages(repository);
  const request = number === undefined ? undefined : readPullRequest(git, number);
  const names = to ?? (request ? labelledSeries(request) : []);
  const targets = [...new Set(names)].map((name) => parseSeries(name, packages));
  if (targets.length === 0) {
    const label = request ? ', or label the pull request "backport core-0.1"' : '';
    throw new TaskFailure(`Name a series, as in --to core-0.1${label}.`);
  }
  if (git.lines('remote').includes(remote)) fetchHistory(git, remote);
  else if (push || values.remote) throw new TaskFailure(`There is no remote "${remote}".`);
  const fix: Fix = request ? fixOfPullRequest(git, request) : fixOfCommits(git, positionals);

  // One series' failure does not hold up the others.
  const failures: string[] = [];
  const mayLeaveOut = partial ? packages : targets.map((series) => series.package);
  for (const series of targets) {
    try {
      const base = baseOf(git, series, remote);
      const workBranch = `backport/${series.name}/${fix.id}`;
      await carryOut(git, { fix, series, base, workBranch, mayLeaveOut }, { remote, push, open });
    } catch (error) {
      if (!(error instanceof TaskFailure)) throw error;
      failures.push(`${series.name}: ${error.message}`);
    }
  }
  if (failures.length > 0) throw new TaskFailure(failures.join('\n\n'));
}
