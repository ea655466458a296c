import { existsSync, lstatSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InstallError } from './errors.js';
import type { InstallControls } from './types.js';
import { findClient, runClient } from './client.js';

/** Lists the packages asked for, and marks the folder as ours to replace. */
const RECORD = '.cuda-ts-packages';
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

const recordOf = (packages: readonly string[]): string => `${packages.toSorted().join('\n')}\n`;
const hiddenStem = (prefix: string): string => `.${basename(prefix)}.staging-`;
const hiddenSibling = (prefix: string): string =>
  join(dirname(prefix), hiddenStem(prefix) + crypto.randomUUID().slice(0, 8));
const remove = (path: string): Promise<void> =>
  rm(path, { recursive: true, force: true, maxRetries: 3 });

export function hasPackages(prefix: string, packages: readonly string[]): boolean {
  const record = join(prefix, RECORD);
  return existsSync(record) && readFileSync(record, 'utf8') === recordOf(packages);
}

function checkReplaceable(prefix: string): void {
  if (existsSync(prefix) && readdirSync(prefix).length > 0 && !existsSync(join(prefix, RECORD))) {
    throw new InstallError(
      'ERR_INSTALL_FAILED',
      `${prefix} holds files that cuda-ts did not install. Move or delete it, and try again.`,
    );
  }
}

/** Removes what killed installs left. A younger folder may belong to one that is running. */
async function sweep(prefix: string): Promise<void> {
  const names = await readdir(dirname(prefix));
  const abandoned = names
    .filter((name) => name.startsWith(hiddenStem(prefix)))
    .map((name) => join(dirname(prefix), name))
    .filter((path) => {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return stats?.isDirectory() === true && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS;
    });
  await Promise.all(abandoned.map(remove));
}

export interface Environment extends InstallControls {
  readonly prefix: string;
  readonly packages: readonly string[];
  /** Whether a folder holds what is wanted. */
  readonly isWhole: (folder: string) => boolean;
}

/** Moves a finished install into place, unless another got there first. */
function publish(staging: string, outdated: string, { prefix, isWhole }: Environment): boolean {
  const replacing = existsSync(join(prefix, RECORD));
  if (isWhole(prefix)) return false;
  try {
    if (replacing) renameSync(prefix, outdated);
    renameSync(staging, prefix);
  } catch (error) {
    if (isWhole(prefix)) return false;
    throw error;
  }
  // Conda writes the install's path into scripts and binaries, so that path must go on working.
  symlinkSync(basename(prefix), staging);
  return true;
}

/**
 * Installs beside `prefix` under a hidden name, then renames. So `prefix` is never half made, and
 * installs that race need no lock, which a killed process could leave behind.
 */
export async function createEnvironment(environment: Environment): Promise<void> {
  const { prefix, packages, isWhole, signal, onProgress } = environment;
  signal?.throwIfAborted();
  if (isWhole(prefix)) return;
  const client = findClient();
  checkReplaceable(prefix);
  await mkdir(dirname(prefix), { recursive: true });
  await sweep(prefix);

  const staging = hiddenSibling(prefix);
  const outdated = hiddenSibling(prefix);
  let published = false;
  try {
    onProgress?.({ message: `Installing into ${prefix} with ${basename(client)}` });
    await runClient(client, staging, packages, environment);
    if (existsSync(staging)) await writeFile(join(staging, RECORD), recordOf(packages));
    if (!isWhole(staging)) {
      throw new InstallError(
        'ERR_INSTALL_FAILED',
        `${basename(client)} reported success, but did not install all of ${packages.join(' ')}.`,
      );
    }
    signal?.throwIfAborted();
    published = publish(staging, outdated, environment);
  } finally {
    await remove(outdated);
    if (!published) await remove(staging);
  }
}
