import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { InstallError } from './errors.js';
import { foldersIn, variable } from '../settings.js';
import type { InstallControls } from './types.js';

const LINES_IN_ERROR = 20;
const HEARTBEAT_MS = 5000;
/** It names the folder that the install is staged in, and nothing needs activating. */
const ACTIVATION_ADVICE = /activate |execute a single command| run -p /;

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findClient(): string {
  const onPath = ['micromamba', 'mamba', 'conda'].flatMap((name) =>
    foldersIn('PATH').map((folder) => join(folder, name)),
  );
  // Where the client is a shell function, its set-up names the program in one of these.
  const named = ['MAMBA_EXE', 'CONDA_EXE'].flatMap((name) => variable(name) ?? []);
  const client = [...onPath, ...named].find(isProgram);
  if (client !== undefined) return client;
  throw new InstallError(
    'ERR_CONDA_NOT_FOUND',
    'Installing needs micromamba, mamba or conda, and none is on the PATH. Install micromamba, ' +
      'which is a single file and needs no root ' +
      '(https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html), ' +
      'and try again.',
  );
}

/** Has the client create an environment. It settles only once the client has stopped writing. */
export async function runClient(
  client: string,
  prefix: string,
  packages: readonly string[],
  { signal, onProgress }: InstallControls,
): Promise<void> {
  signal?.throwIfAborted();
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const child = spawn(client, ['create', '--yes', '--prefix', prefix, ...channel, ...packages], {
    stdio: ['ignore', 'pipe', 'pipe'],
    // conda is Python, which holds back what it prints to a pipe.
    env: { ...process.env, PYTHONUNBUFFERED: '1' },
  });

  const failures: unknown[] = [];
  const stop = (failure: unknown): void => {
    failures.push(failure);
    child.kill();
    // The client's own children may keep the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const abort = (): void => stop(signal?.reason);
  signal?.addEventListener('abort', abort);
  child.on('error', (cause) => {
    const message = `${client} could not be run: ${cause.message}`;
    failures.push(new InstallError('ERR_INSTALL_FAILED', message, { cause }));
  });

  const tell = (message: string): void => {
    heartbeat.refresh();
    try {
      if (failures.length === 0) onProgress?.({ message });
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
    if (!ACTIVATION_ADVICE.test(message)) tell(message);
  };
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', report);

  const status = await new Promise<number | string | null>((resolve) => {
    child.on('close', (code, killedBy) => resolve(code ?? killedBy));
  });
  clearInterval(heartbeat);
  signal?.removeEventListener('abort', abort);
  if (failures.length > 0) throw failures[0];
  if (status !== 0) {
    const problem = `${basename(client)} ended with status ${status} installing ${packages.join(' ')}:`;
    const log = lines.slice(-LINES_IN_ERROR).map((line) => `  ${line}`);
    throw new InstallError('ERR_INSTALL_FAILED', [problem, ...log].join('\n'));
  }
}
