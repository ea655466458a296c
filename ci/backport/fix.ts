import { createHash } from 'node:crypto';
import { TaskFailure } from '../../scripts/lib/failure.js';
import { type Change, changeIn, isChangeset } from '../lib/changesets.js';
import type { Git } from '../lib/git.js';

export interface Fix {
  /** Names the work branch and the changeset. The same fix always has the same one. */
  id: string;
  title: string;
  /** Oldest first. A merge stands for all that it brought in. */
  commits: string[];
}

function commitsNamed(git: Git, name: string): string[] {
  const ends = name.split('..').map((end) => git.resolve(end));
  const [from, to] = ends;
  if (!from || ends.length > 2 || ends.includes(undefined)) {
    throw new TaskFailure(`${JSON.stringify(name)} is not a commit, or a range such as a..b.`);
  }
  return to ? git.lines('rev-list', '--reverse', '--first-parent', `${from}..${to}`) : [from];
}

/** Takes commits and ranges, in any order. */
export function fixOfCommits(git: Git, names: string[]): Fix {
  const depth = (commit: string): number => Number(git.run('rev-list', '--count', commit));
  const commits = [...new Set(names.flatMap((name) => commitsNamed(git, name)))]
    .map((commit) => ({ commit, depth: depth(commit) }))
    .toSorted((a, b) => a.depth - b.depth)
    .map(({ commit }) => commit);
  const [first] = commits;
  if (!first) throw new TaskFailure(`There are no commits in ${names.join(' ')}.`);
  const id = commits.length > 1 ? createHash('sha1').update(commits.join()).digest('hex') : first;
  const title = commits.map((commit) => git.show(commit, '%s')).join('; ');
  return { id: id.slice(0, 10), title, commits };
}

export function filesOf(git: Git, commit: string, ...options: string[]): string[] {
  return git.changedFiles(...options, `${commit}^`, commit);
}

/** What the changesets that some commits add say about a package, in their last form. */
export function changesOf(git: Git, commits: string[], name: string): Change[] {
  const changes = new Map<string, Change | undefined>();
  for (const commit of commits) {
    const added = filesOf(git, commit, '--diff-filter=A');
    for (const file of filesOf(git, commit).filter(isChangeset)) {
      if (!added.includes(file) && !changes.has(file)) continue;
      const blob = `${commit}:${file}`;
      const text = git.succeeds('cat-file', '-e', blob) ? git.run('cat-file', 'blob', blob) : '';
      changes.set(file, changeIn(text, name));
    }
  }
  return [...changes.values()].filter((change) => change !== undefined);
}
