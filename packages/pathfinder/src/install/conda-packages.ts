import { resolve } from 'node:path';
import { checkArray, checkText, invalidValue } from '../arguments.js';
import { createEnvironment } from './environment.js';
import { checkInstallOptions } from './options.js';
import { hasPackages } from './record.js';
import { condaInstaller } from './routes.js';
import type { InstallControls } from './types.js';

/**
 * Options of `installCondaPackages`.
 * @internal
 */
export interface CondaOptions extends InstallControls {
  /** The folder to make. */
  readonly prefix: string;
  /** Conda-forge packages, each with a version if need be: `'clang=20'`. */
  readonly packages: readonly string[];
  /** Their dependencies decide their versions as usual, but are not downloaded. */
  readonly noDeps?: boolean;
}

/**
 * Makes `prefix` an environment of conda-forge packages, with the guarantees of
 * {@link installToolkit}. One that was made from another list of packages is replaced.
 * @internal
 */
export async function installCondaPackages(options: CondaOptions): Promise<void> {
  checkInstallOptions(options, ['prefix', 'packages', 'noDeps']);
  const { prefix, packages, noDeps } = options;
  checkText('options.prefix', prefix, /./, 'the path of a folder');
  checkArray('options.packages', packages);
  if (packages.length === 0) throw invalidValue('options.packages', 'one or more names', packages);
  for (const name of packages) {
    // Neither an option of the client, nor a channel or an address.
    checkText('each of options.packages', name, /^\w[^:/[]*$/, "a package, as 'clang=20'");
  }

  await createEnvironment({
    ...options,
    prefix: resolve(prefix),
    findInstaller: () => condaInstaller(packages, noDeps),
    isWhole: (folder) => hasPackages(folder, packages),
  });
}
