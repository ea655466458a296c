import { resolve } from 'node:path';
import { checkArray, checkOptions, checkText, invalidType, invalidValue } from '../arguments.js';
import { InstallError } from './errors.js';
import { inspectRoot, toToolkit } from '../search/installation.js';
import { installedRoot } from '../search/places.js';
import { Search } from '../search/search.js';
import { toolkitsDirectory } from '../settings.js';
import type { Toolkit } from '../types.js';
import type { InstallControls, InstallOptions } from './types.js';
import { packagesOf } from './releases.js';

// Loaded on demand: most processes never install, and child_process is slow to import.
const loadInstaller = (): Promise<typeof import('./environment.js')> => import('./environment.js');

function checkInstallOptions(options: InstallControls, keys: readonly string[]): void {
  checkOptions(options, [...keys, 'signal', 'onProgress']);
  const { signal, onProgress } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw invalidType('options.signal', 'an AbortSignal', signal);
  }
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    throw invalidType('options.onProgress', 'a function', onProgress);
  }
}

function wholeToolkit(folder: string, version: string): Toolkit | undefined {
  const search = new Search();
  const root = search.resolve(installedRoot(search, folder));
  const found = root === undefined ? undefined : inspectRoot(search, root, 'installed');
  if (found?.version !== version) return undefined;
  const { nvrtc, nvJitLink, 'headers:cudart': headers } = found.locations;
  return nvrtc && nvJitLink && headers ? toToolkit(found) : undefined;
}

/**
 * Installs a toolkit from conda-forge into `toolkits/<version>` under {@link cacheDirectory},
 * with micromamba, mamba or conda. It returns at once if that release is there already. An
 * install that fails or is interrupted leaves nothing that looks whole, and two at once are safe.
 * @throws {@link InstallError}
 */
export async function installToolkit(options: InstallOptions): Promise<Toolkit> {
  checkInstallOptions(options, ['version']);
  const { version, ...controls } = options;
  checkText(
    'options.version',
    version,
    /^1[23]\.(0|[1-9]\d?)$/,
    "a 12.x or 13.x release, as '13.2'",
  );
  const platform = `${process.platform}-${process.arch}`;
  if (platform !== 'linux-x64') {
    throw new InstallError(
      'ERR_UNSUPPORTED_PLATFORM',
      `Toolkits can be installed on linux-x64 only, and this is ${platform}.`,
    );
  }

  const prefix = resolve(toolkitsDirectory(), version);
  const { createEnvironment } = await loadInstaller();
  await createEnvironment({
    ...controls,
    prefix,
    packages: packagesOf(version),
    isWhole: (folder) => wholeToolkit(folder, version) !== undefined,
  });
  const toolkit = wholeToolkit(prefix, version);
  if (toolkit !== undefined) return toolkit;
  throw new InstallError('ERR_INSTALL_FAILED', `${prefix} was changed during the install.`);
}

/**
 * Options of `installCondaPackages`.
 * @internal
 */
export interface CondaOptions extends InstallControls {
  /** The folder to make. */
  readonly prefix: string;
  /** Conda-forge packages, each with a version if need be: `'clang=20'`. */
  readonly packages: readonly string[];
}

/**
 * Makes `prefix` an environment of conda-forge packages, with the guarantees of
 * {@link installToolkit}. One that was made from another list of packages is replaced.
 * @internal
 */
export async function installCondaPackages(options: CondaOptions): Promise<void> {
  checkInstallOptions(options, ['prefix', 'packages']);
  const { prefix, packages } = options;
  checkText('options.prefix', prefix, /./, 'the path of a folder');
  checkArray('options.packages', packages);
  if (packages.length === 0) throw invalidValue('options.packages', 'one or more names', packages);
  for (const name of packages) {
    // Neither an option of the client, nor a channel or an address.
    checkText('each of options.packages', name, /^\w[^:/[]*$/, "a package, as 'clang=20'");
  }

  const { createEnvironment, hasPackages } = await loadInstaller();
  await createEnvironment({
    ...options,
    prefix: resolve(prefix),
    isWhole: (folder) => hasPackages(folder, packages),
  });
}
