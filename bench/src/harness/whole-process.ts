// For the cases that start a process for each batch.
import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { benchPath } from './processes.js';
import type { Batch } from './suite.js';

/** A process ends with this once it has done its work. Printing would cost it milliseconds. */
export const succeeded = 42;

export type Command = readonly [program: string, ...args: string[]];

export const nodeModule = (script: string): Command => [
  process.execPath,
  '--input-type=module',
  '-e',
  script,
];
export const python = (script: string): Command => ['python3', '-c', script];

export interface Surroundings {
  /** By default the benchmark's folder, from which the packages can be imported. */
  readonly cwd?: string;
  /** Changes to this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
}

function run(
  [program, ...args]: Command,
  { cwd = benchPath('.'), env }: Surroundings = {},
): { stdout: string; confirmed: number } {
  const { status, stdout } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    // Node 20 reads those certificates as it starts, which can triple the time of a bare process.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return { stdout, confirmed: Number(status === succeeded) };
}

/** From the process's start to its end. */
export function timeOf(command: Command, surroundings?: Surroundings): Batch {
  const start = process.hrtime.bigint();
  const { confirmed } = run(command, surroundings);
  return { cost: Number(process.hrtime.bigint() - start), confirmed };
}

/** The process prints its own cost. */
export function printedBy(command: Command, surroundings?: Surroundings): Batch {
  const { stdout, confirmed } = run(command, surroundings);
  return { cost: Number.parseFloat(stdout), confirmed: /^\d/.test(stdout) ? confirmed : 0 };
}

/** Undefined if Python or the package is not installed. */
export async function pythonVersionOf(name: string): Promise<string | undefined> {
  try {
    const args = ['-c', `import ${name}; print(${name}.__version__)`];
    return (await promisify(execFile)('python3', args)).stdout.trim();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || message.includes('ModuleNotFoundError')) return undefined;
    throw error;
  }
}
