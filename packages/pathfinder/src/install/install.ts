import { checkArray, checkOneOf, checkText } from '../arguments.js';
import type { OptionalName } from '../catalogue/names.js';
import { isOffered, optionalNames } from '../catalogue/optional.js';
import { findDriver } from '../driver.js';
import { Selection } from '../selection.js';
import { MAJORS, requestedMajor } from '../settings.js';
import type { Major, Toolkit } from '../types.js';
import { createEnvironment } from './environment.js';
import { InstallError } from './errors.js';
import { folderOf, installOf, RELEASE, wholeToolkit } from './installed.js';
import { checkInstallOptions } from './options.js';
import { whyNoInstall } from './platform.js';
import { driverWarning, recommendedRelease } from './recommend.js';
import { optionalOf } from './record.js';
import { toolkitInstaller } from './routes.js';
import type { InstallOptions } from './types.js';

function checkPlatform(optional: readonly OptionalName[]): void {
  const reason = whyNoInstall();
  if (reason !== undefined) throw new InstallError('ERR_UNSUPPORTED_PLATFORM', reason);
  const name = optional.find((each) => !isOffered(each));
  if (name === undefined) return;
  const instead = name === 'g++' ? " On Windows nvcc needs Microsoft's compiler." : '';
  throw new InstallError('ERR_NOT_SUPPORTED', `${name} can be installed only on Linux.${instead}`);
}

/** The release in use, if it can compile. Unlike `selectToolkit`, this does not fix the choice. */
function releaseInUse(major: Major | undefined): string | undefined {
  const toolkit = new Selection().choose(major)?.installation;
  return toolkit?.locations.nvrtc && toolkit.version;
}

function chooseRelease({
  version: asked,
  with: optional = [],
  onProgress,
}: InstallOptions): string {
  const major = MAJORS.find((each) => String(each) === asked);
  if (asked !== undefined && major === undefined) {
    checkText('options.version', asked, RELEASE, "CUDA 12 or 13, as '13' or '13.2'");
    return asked;
  }
  const inUse = optional.length > 0 ? releaseInUse(major) : undefined;
  if (inUse !== undefined) {
    onProgress?.({ message: `CUDA ${inUse} is the release in use.` });
    return inUse;
  }
  const { version, reason, warning } = recommendedRelease({ major });
  // A toolkit that cannot run is of use only to someone who asks for it.
  if (warning !== undefined && (major ?? requestedMajor()) === undefined) {
    throw new InstallError(
      'ERR_DRIVER_TOO_OLD',
      `${warning} To install it all the same, ask for version ${version}.`,
    );
  }
  onProgress?.({ message: reason });
  return version;
}

/** How an install differs from what was asked for. */
function shortfalls(version: string, { via }: InstallOptions): string[] {
  const installed = installOf(version);
  if (installed === undefined) return [];
  const warnings: string[] = [];
  if (via !== undefined && via !== installed.via) {
    warnings.push(
      `CUDA ${version} is installed already, via ${installed.via}. ` +
        `To have it via ${via}, remove it first.`,
    );
  }
  if (installed.missing.length > 0) {
    const cure =
      installed.via === 'pip'
        ? 'pip may have had no wheel for it: to get it, remove this release and install it via conda.'
        : 'Remove this release and install it again.';
    warnings.push(`CUDA ${version} lacks ${installed.missing.join(', ')}. ${cure}`);
  }
  return warnings;
}

/**
 * Installs a toolkit into `toolkits/<release>` under {@link cacheDirectory}: from conda-forge with
 * micromamba, mamba or conda, or else from NVIDIA's wheels with pip. It returns at once if that
 * release is there already, with the components in `with`. An install that fails or is interrupted
 * changes nothing, and two at once are safe.
 * @throws {@link InstallError}
 */
export async function installToolkit(options: InstallOptions = {}): Promise<Toolkit> {
  checkInstallOptions(options, ['version', 'via', 'with']);
  const { via, with: asked = [], signal, onProgress } = options;
  if (via !== undefined) checkOneOf('options.via', via, ['conda', 'pip']);
  checkArray('options.with', asked);
  for (const name of asked) checkOneOf('each of options.with', name, optionalNames);
  checkPlatform(asked);
  const warn = (message: string): void => {
    if (onProgress) onProgress({ message, isWarning: true });
    else process.emitWarning(message, 'CudaInstallWarning');
  };

  const version = chooseRelease(options);
  const warning = driverWarning(version, findDriver());
  if (warning !== undefined) warn(warning);

  const prefix = folderOf(version);
  let toolkit: Toolkit | undefined;
  // Adding makes the whole toolkit anew, so it starts over if another install has added meanwhile.
  while (toolkit === undefined) {
    const kept = optionalOf(prefix);
    const optional = optionalNames.filter((name) => asked.includes(name) || kept.includes(name));
    await createEnvironment({
      prefix,
      optional,
      signal,
      onProgress,
      findInstaller: () => toolkitInstaller(version, optional, via, signal),
      isWhole: (folder) => wholeToolkit(folder, version, optional) !== undefined,
    });
    toolkit = wholeToolkit(prefix, version, asked);
    if (toolkit === undefined && optionalOf(prefix).join() === kept.join()) {
      throw new InstallError('ERR_INSTALL_FAILED', `${prefix} was changed during the install.`);
    }
  }
  for (const shortfall of shortfalls(version, options)) warn(shortfall);
  return toolkit;
}
