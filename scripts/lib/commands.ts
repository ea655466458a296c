import { execFileSync, spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TaskFailure } from './failure.js';
import { system } from './system.js';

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

/** The development dependency that has each tool. */
const toolPackages = {
  attw: '@arethetypeswrong/cli',
  changeset: '@changesets/cli',
  oxlint: 'oxlint',
  prettier: 'prettier',
  publint: 'publint',
  tsc: 'typescript',
  turbo: 'turbo',
};

export type Tool = keyof typeof toolPackages;

/** A tool's script, for Node to run. On Windows, what `.bin` has needs a shell. */
export function toolScript(tool: Tool): string {
  const folder = join(root, 'node_modules', toolPackages[tool]);
  const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as {
    bin: string | Record<Tool, string>;
  };
  return join(folder, typeof bin === 'string' ? bin : bin[tool]);
}

export function executeTool(tool: Tool, args: string[]): void {
  execute(process.execPath, [toolScript(tool), ...args]);
}

/** The program and the arguments that run npm with these. */
export function npm(...args: string[]): [program: string, args: string[]] {
  const [program, ...first] = system.npm;
  return [program, [...first, ...args]];
}

/** Installs tools into a folder of their own. */
export function npmInstall(prefix: string, ...args: string[]): void {
  const flags = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', '--silent'];
  execute(...npm('install', '--prefix', prefix, ...flags, ...args));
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
