import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { onWindows } from '../search/system.js';
import { InstallError } from './errors.js';
import type { InstallControls } from './types.js';

const LINES_IN_ERROR = 20;
const HEARTBEAT_MS = 5000;
const KILL_DELAY_MS = 5000;

const ENVIRONMENT = {
  // conda and pip are Python, which holds back what it prints to a pipe, and on Windows would print
  // in the local code page.
  PYTHONUNBUFFERED: '1',
  PYTHONIOENCODING: 'utf-8',
  // Or Windows would look in the current folder first, for each program that they start.
  NoDefaultCurrentDirectoryInExePath: '1',
};

export interface Invocation {
  readonly program: string;
  readonly args: readonly string[];
  /** Changes to this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
  /** Lines that are kept from the progress. */
  readonly hidden?: RegExp;
}

export interface Outcome {
  /** The exit code, or the signal that ended it. */
  readonly status: number | string | null;
  readonly lines: readonly string[];
}

/** Runs a program with no shell. It settles only once the program has stopped writing. */
export async function runProgram(
  { program, args, env, hidden }: Invocation,
  { signal, onProgress }: InstallControls,
): Promise<Outcome> {
  signal?.throwIfAborted();
  const child = spawn(program, args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, ...ENVIRONMENT, ...env },
    // Windows looks for a program's DLLs in its current folder too.
    cwd: onWindows() ? dirname(program) : undefined,
    windowsHide: true,
  });

  const failures: unknown[] = [];
  let killTimer: NodeJS.Timeout | undefined;
  const stop = (failure: unknown): void => {
    failures.push(failure);
    child.kill();
    killTimer ??= setTimeout(() => child.kill('SIGKILL'), KILL_DELAY_MS);
    // The client's own children may keep the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const abort = (): void => stop(signal?.reason);
  signal?.addEventListener('abort', abort);
  child.on('error', (cause) => {
    const message = `${program} could not be run: ${cause.message}`;
    failures.push(new InstallError('ERR_INSTALL_FAILED', message, { cause }));
  });

  const tell = (message: string): void => {
    heartbeat.refresh();
    try {
      if (failures.length === 0) onProgress?.({ message, isDetail: true });
    } catch (error) {
      stop(error);
    }
  };
  // Clients print nothing to a pipe while they download, which can take minutes.
  const started = Date.now();
  const heartbeat = setInterval(() => {
    tell(`Still installing, ${Math.round((Date.now() - started) / 1000)} s so far`);
  }, HEARTBEAT_MS);

  const lines: string[] = [];
  const report = (line: string): void => {
    const message = stripVTControlCharacters(line).replace(/\s+/g, ' ').trim();
    // Lines with no letter or digit are the rules of a table.
    if (!/[a-z\d]/i.test(message)) return;
    lines.push(message);
    if (!hidden?.test(message)) tell(message);
  };
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', report);

  const status = await new Promise<Outcome['status']>((resolve) => {
    child.on('close', (code, killedBy) => resolve(code ?? killedBy));
  });
  clearInterval(heartbeat);
  clearTimeout(killTimer);
  signal?.removeEventListener('abort', abort);
  if (failures.length > 0) throw failures[0];
  return { status, lines };
}

export function failureOf(
  client: string,
  packages: readonly string[],
  { status, lines }: Outcome,
): InstallError {
  const problem = `${client} ended with status ${status} installing ${packages.join(' ')}:`;
  const log = lines.slice(-LINES_IN_ERROR).map((line) => `  ${line}`);
  return new InstallError('ERR_INSTALL_FAILED', [problem, ...log].join('\n'));
}
