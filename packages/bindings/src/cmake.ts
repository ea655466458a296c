// How CMake is run on this package, both in a checkout and where it is installed.
import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, sep } from 'node:path';
import { onWindows } from './addon-platforms.js';

/** The npm packages with Node-API's headers, and where in each they lie. */
export const headerPackages = { 'node-addon-api': '.', 'node-api-headers': 'include' };

/** Left to itself on Windows, CMake would take Visual Studio. */
const defaults = onWindows ? { CMAKE_GENERATOR: 'Ninja', CXX: 'g++' } : {};

export interface AddonBuild {
  /** This package's folder. */
  source: string;
  /** For CMake's own files. */
  folder: string;
  /** The node_modules that has `headerPackages`. */
  modules: string;
  /** As `process.arch` has it. By default, this machine's. */
  arch?: string;
  /** More arguments for configuring. */
  settings?: readonly string[];
}

/** Windows looks for a program in `cwd` first, so that must not be the user's folder. */
function cmake(cwd: string, args: string[]): void {
  const env = { ...defaults, ...process.env };
  const { status, error } = spawnSync('cmake', args, { cwd, env, stdio: 'inherit' });
  if (error) throw new Error(`cmake could not be run: ${error.message}.`);
  if (status !== 0) throw new Error('cmake failed.');
}

export function runCMake(build: AddonBuild): void {
  const { source, folder, modules, arch = process.arch, settings = [] } = build;
  const includes = Object.entries(headerPackages).map(([name, include]) =>
    // To CMake, a backslash begins an escape.
    join(modules, name, include).replaceAll(sep, '/'),
  );
  mkdirSync(folder, { recursive: true });
  cmake(folder, [
    `-S${source}`,
    `-B${folder}`,
    '--log-level=WARNING',
    '-DCMAKE_BUILD_TYPE=Release',
    `-DCMAKE_JS_INC=${includes.join(';')}`,
    `-DNODE_ARCH=${arch}`,
    ...settings,
  ]);
  cmake(folder, ['--build', folder, '--parallel', String(Math.min(availableParallelism(), 8))]);
}
