import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { TaskFailure } from '../../scripts/lib/failure.js';

/** Runs a program with no shell, so that arguments stay text, and keeps its output. */
export function attempt(
  program: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): SpawnSyncReturns<string> {
  const result = spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (result.error) throw new TaskFailure(`${program} could not be run: ${result.error.message}`);
  return result;
}

/** What a program prints. If it fails, so does the task. */
export function outputOf(
  program: string,
  args: string[],
  cwd: string,
  env?: NodeJS.ProcessEnv,
): string {
  const { status, stdout, stderr } = attempt(program, args, cwd, env);
  if (status !== 0) {
    throw new TaskFailure(`"${program} ${args[0]}" failed:\n${(stdout + stderr).trimEnd()}`);
  }
  return stdout.trimEnd();
}
