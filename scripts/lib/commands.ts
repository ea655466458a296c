import { execFileSync, spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TaskFailure } from './failure.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Runs a program on this terminal, and fails the task if it fails. */
export function execute(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  const { status, signal, error } = spawnSync(program, args, {
    cwd: root,
    stdio: 'inherit',
    ...options,
  });
  if (error) throw new TaskFailure(`${program} could not be run: ${error.message}`);
  if (status !== 0) throw new TaskFailure(signal ? `${program} was ended by ${signal}.` : '');
}

/** The program of one of the development dependencies. */
export function toolPath(tool: string): string {
  return join(root, 'node_modules/.bin', tool);
}

/** Runs a built program in the folder where the user typed the npm command. */
export function executeForUser(script: string, args: string[]): void {
  execute(process.execPath, [join(root, script), ...args], { cwd: process.env.INIT_CWD ?? root });
}

/** The project's own files that match, whether committed or not. */
export function projectFiles(...patterns: string[]): string[] {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...patterns];
  return execFileSync('git', args, { cwd: root, encoding: 'utf8' })
    .split('\0')
    .filter((file) => file && existsSync(join(root, file)));
}
