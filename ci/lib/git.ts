import { attempt, outputOf } from './programs.js';

/** Git, in one working tree. */
export class Git {
  constructor(readonly folder: string) {}

  run(...args: string[]): string {
    return outputOf('git', args, this.folder);
  }

  lines(...args: string[]): string[] {
    return this.run(...args)
      .split('\n')
      .filter(Boolean);
  }

  /** The files that `git diff` names. A renamed one is there under both names. */
  changedFiles(...args: string[]): string[] {
    return this.run('diff', '--name-only', '--no-renames', '-z', ...args)
      .split('\0')
      .filter(Boolean);
  }

  /** The commit that a name stands for, if any. */
  resolve(name: string): string | undefined {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
    const { status, stdout } = attempt('git', args, this.folder);
    return status === 0 ? stdout.trim() : undefined;
  }

  /** Empty if HEAD is detached. */
  currentBranch(): string {
    return this.run('branch', '--show-current');
  }

  /** Variables under which git can commit and tag where nobody is configured, as on a runner. */
  identity(): NodeJS.ProcessEnv {
    const fallback: NodeJS.ProcessEnv = {};
    for (const role of ['AUTHOR', 'COMMITTER']) {
      if (attempt('git', ['var', `GIT_${role}_IDENT`], this.folder).status === 0) continue;
      fallback[`GIT_${role}_NAME`] = 'cuda-ts';
      fallback[`GIT_${role}_EMAIL`] = 'releases@cuda-ts.invalid';
    }
    return fallback;
  }
}
