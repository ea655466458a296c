import { TaskFailure } from '../../scripts/lib/failure.js';
import type { Git } from '../lib/git.js';
import { outputOf } from '../lib/programs.js';
import type { Fix } from './fix.js';

/** As `gh pr view --json` gives it. */
export interface PullRequest {
  number: number;
  title: string;
  labels: { name: string }[];
  mergeCommit: { oid: string } | null;
  commits: { authoredDate: string; messageHeadline: string }[];
}

export function readPullRequest(git: Git, number: string): PullRequest {
  if (!/^[1-9]\d*$/.test(number)) {
    throw new TaskFailure(`${JSON.stringify(number)} is not the number of a pull request.`);
  }
  const args = ['pr', 'view', number, '--json', 'number,title,labels,mergeCommit,commits'];
  return JSON.parse(outputOf('gh', args, git.folder)) as PullRequest;
}

/** The series that labels such as `backport core-0.1` ask for. */
export function labelledSeries({ labels }: PullRequest): string[] {
  return labels.flatMap(({ name }) => /^backport (.*)/s.exec(name)?.[1] ?? []);
}

/**
 * GitHub names only the last commit that a pull request left, and not how it was merged. A rebase
 * keeps each commit's date and title, so its copies are known by those.
 */
function rebasedCommits(git: Git, last: string, { commits }: PullRequest): string[] {
  const copies: string[] = [];
  const originals = [...commits];
  const args = ['--first-parent', `--max-count=${commits.length}`, last];
  for (const commit of git.lines('rev-list', ...args)) {
    const [time, title = ''] = git.show(commit, '%at%n%s').split('\n');
    const index = originals.findLastIndex(
      ({ authoredDate, messageHeadline }) =>
        Date.parse(authoredDate) === Number(time) * 1000 &&
        title.startsWith(messageHeadline.replace(/…$/, '')),
    );
    if (index < 0) break;
    originals.length = index;
    copies.unshift(commit);
  }
  return copies;
}

export function fixOfPullRequest(git: Git, request: PullRequest): Fix {
  const { number, title, mergeCommit } = request;
  if (!mergeCommit) throw new TaskFailure(`Pull request ${number} has not been merged.`);
  const last = git.resolve(mergeCommit.oid);
  if (!last) throw new TaskFailure(`This clone lacks ${mergeCommit.oid}. Check --remote.`);
  const copies = rebasedCommits(git, last, request);
  return { id: `pr-${number}`, title, commits: copies.length > 0 ? copies : [last] };
}

/** Returns the address of the branch's open pull request, which it opens if there is none. */
export function openPullRequest(
  git: Git,
  { base, head, title, body }: Record<'base' | 'head' | 'title' | 'body', string>,
): string {
  const gh = (...args: string[]): string =>
    outputOf('gh', ['pr', ...args, `--base=${base}`, `--head=${head}`], git.folder);
  const [open] = JSON.parse(gh('list', '--json=url')) as { url: string }[];
  // GitHub refuses a longer title.
  return open?.url ?? gh('create', `--title=${title.slice(0, 256)}`, `--body=${body}`);
}
