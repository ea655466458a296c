import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { TaskFailure } from '../../scripts/lib/failure.js';
import { Git } from '../lib/git.js';
import { attempt, outputOf } from '../lib/programs.js';

/**
 * A working tree of its own for the cherry-picks, so that the user's is never touched.
 * It outlives a conflict, and the next run goes on from there.
 */
export class Workbench {
  readonly git: Git;
  /** Holds the commit that is being picked. */
  readonly #progress: string;

  constructor(
    private readonly repository: Git,
    name: string,
    base: string,
  ) {
    const common = resolve(repository.folder, repository.run('rev-parse', '--git-common-dir'));
    const folder = join(common, 'backports', name);
    this.git = new Git(folder);
    // --force takes over the record of a tree that was deleted by hand.
    if (!existsSync(folder)) repository.run('worktree', 'add', '--force', '--detach', folder, base);
    this.#progress = join(this.git.run('rev-parse', '--absolute-git-dir'), 'BACKPORT_HEAD');
  }

  /** Cherry-picks commits, less their changes to the files that `isLeftOut` names. */
  pick(commits: string[], isLeftOut: (file: string) => boolean): void {
    const stoppedAt = existsSync(this.#progress) ? readFileSync(this.#progress, 'utf8') : '';
    for (const commit of commits.slice(Math.max(commits.indexOf(stoppedAt), 0))) {
      if (commit !== stoppedAt) this.#apply(commit, isLeftOut);
      this.#checkResolved(commit);
      if (this.git.changedFiles('--cached').length === 0) continue;
      const [name, email, date] = this.git.show(commit, '%an%n%ae%n%aI').split('\n');
      this.#commit(`${this.git.show(commit, '%B')}\n\n(cherry picked from commit ${commit})`, {
        GIT_AUTHOR_NAME: name,
        GIT_AUTHOR_EMAIL: email,
        GIT_AUTHOR_DATE: date,
      });
    }
  }

  commitFile(path: string, contents: string, message: string): void {
    const file = join(this.git.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, contents);
    this.git.run('add', '--', path);
    if (this.git.changedFiles('--cached').length > 0) this.#commit(message);
  }

  /** Returns false, and keeps the tree, if the user has left files of their own in it. */
  remove(): boolean {
    return this.repository.succeeds('worktree', 'remove', this.git.folder);
  }

  #apply(commit: string, isLeftOut: (file: string) => boolean): void {
    const { git } = this;
    const args = ['cherry-pick', '-x', '--no-commit', '--mainline=1', commit];
    const { status, stderr } = attempt('git', args, git.folder, git.identity());
    if (status !== 0 && this.#conflicts().length === 0) {
      throw new TaskFailure(`Git could not pick ${commit} in ${git.folder}:\n${stderr.trimEnd()}`);
    }
    for (const file of git.changedFiles('--cached').filter(isLeftOut)) {
      const path = `:(literal)${file}`;
      if (git.succeeds('cat-file', '-e', `HEAD:${file}`)) git.run('checkout', 'HEAD', '--', path);
      else git.run('rm', '--force', '--', path);
    }
    writeFileSync(this.#progress, commit);
  }

  #conflicts(): string[] {
    return this.git.changedFiles('--diff-filter=U');
  }

  #checkResolved(commit: string): void {
    const { git } = this;
    const args = ['diff', '--cached', '--check'];
    const { stdout } = attempt('git', args, git.folder, { LC_ALL: 'C' });
    const marked = stdout.match(/^.*(?=:\d+: leftover conflict marker$)/gm) ?? [];
    // Those that differ from the index are in conflict, or were edited and not added.
    const files = new Set([...git.changedFiles(), ...marked]);
    if (files.size === 0) return;
    throw new TaskFailure(
      [
        `${git.show(commit, '%h (%s)')} conflicts in:`,
        ...[...files].map((file) => `  ${file}`),
        `Resolve that in ${git.folder},`,
        '"git add" the files there, and run this command again. To give up, delete that folder.',
      ].join('\n'),
    );
  }

  #commit(message: string, author: NodeJS.ProcessEnv = {}): void {
    const { git } = this;
    const file = `${this.#progress}_MESSAGE`;
    writeFileSync(file, message);
    // No hooks: this tree has no dependencies installed.
    const args = ['commit', '--no-verify', '--cleanup=whitespace', `--file=${file}`];
    outputOf('git', args, git.folder, { ...git.identity(), ...author });
    rmSync(file);
  }
}
