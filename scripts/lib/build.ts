import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, toolPath } from './commands.js';
import { TaskFailure } from './failure.js';
import { withPrerequisites } from './prerequisites.js';

/** Runs build tasks, and shows their output only if one fails. */
export function turbo(...tasks: string[]): void {
  const { status, stdout, stderr } = spawnSync(
    toolPath('turbo'),
    ['run', ...tasks, '--output-logs=errors-only'],
    {
      cwd: root,
      env: { ...process.env, TURBO_TELEMETRY_DISABLED: '1' },
      encoding: 'utf8',
      maxBuffer: Infinity,
    },
  );
  if (status !== 0) throw new TaskFailure(`${stdout}${stderr}The build failed.`);
}

/** Installs what a task needs, and builds whatever has changed. */
export async function prepare<T>(install: () => Promise<T>): Promise<T> {
  const installed = await withPrerequisites(install);
  if (!existsSync(join(root, 'packages/bindings/prebuilds'))) {
    console.log('Building the addons and packages, which takes about a minute the first time…');
  }
  turbo('build', 'build:native');
  return installed;
}

export function build(): Promise<void> {
  return prepare(() => Promise.resolve());
}
