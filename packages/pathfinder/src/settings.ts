import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { checkOneOf } from './arguments.js';
import { onWindows } from './search/system.js';
import type { Major } from './types.js';

export const MAJORS: readonly Major[] = [12, 13];

/** An environment variable; an empty one counts as unset. */
export function variable(name: string): string | undefined {
  // Windows ignores case, and has `Path`. A worker's copy of the environment does not.
  const key = onWindows()
    ? Object.keys(process.env).find((each) => each.toUpperCase() === name.toUpperCase())
    : name;
  const value = process.env[key ?? name];
  return value === '' ? undefined : value;
}

/** The folder that a variable names, in a list that is empty if it is unset. */
export function namedFolder(name: string): string[] {
  const folder = variable(name);
  return folder === undefined ? [] : [resolve(folder)];
}

/** The folders in a variable such as `PATH`. An empty entry is not taken for the current folder. */
export function foldersIn(name: string): string[] {
  const entries = variable(name)?.split(delimiter) ?? [];
  return entries.filter((entry) => entry !== '').map((entry) => resolve(entry));
}

/** As `foldersIn`, without those that depend on the current folder. */
export function absoluteFoldersIn(name: string): string[] {
  const entries = variable(name)?.split(delimiter) ?? [];
  return entries.filter((entry) => isAbsolute(entry)).map((entry) => resolve(entry));
}

/**
 * The major that `CUDA_TS_MAJOR` asks for, if it is set.
 * @throws RangeError if it is neither 12 nor 13.
 */
export function requestedMajor(): Major | undefined {
  const value = variable('CUDA_TS_MAJOR');
  if (value === undefined) return undefined;
  checkOneOf('The environment variable CUDA_TS_MAJOR', value, MAJORS.map(String));
  return MAJORS.find((major) => String(major) === value);
}

function homeFolder(): string {
  try {
    return homedir();
  } catch (cause) {
    const message = 'This user has no home folder to keep a cache in. Set CUDA_TS_CACHE_DIR.';
    throw Object.assign(new Error(message, { cause }), { code: 'ERR_NO_CACHE_DIRECTORY' });
  }
}

/**
 * Where cuda-ts keeps toolkits and compiled code: `CUDA_TS_CACHE_DIR`, or else `cuda-ts` in the
 * user's cache folder. The path is absolute, and the folder may not exist yet.
 */
export function cacheDirectory(): string {
  const own = variable('CUDA_TS_CACHE_DIR');
  if (own !== undefined) return resolve(own);
  const local = onWindows() ? variable('LOCALAPPDATA') : undefined;
  if (local !== undefined) return resolve(local, 'cuda-ts');
  const xdg = variable('XDG_CACHE_HOME');
  // The XDG specification says to ignore a relative path.
  return join(xdg !== undefined && isAbsolute(xdg) ? xdg : join(homeFolder(), '.cache'), 'cuda-ts');
}

/** A container may run under a user id that has no home. */
export function hasCacheDirectory(): boolean {
  try {
    return cacheDirectory() !== '';
  } catch {
    return false;
  }
}

export function toolkitsDirectory(): string {
  return join(cacheDirectory(), 'toolkits');
}
