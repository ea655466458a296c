import { findConda } from './conda.js';
import type { Installer } from './environment.js';
import { InstallError } from './errors.js';
import { findPip, OLDEST_PIP } from './pip.js';
import { packagesOf } from './releases.js';
import type { InstallRoute } from './types.js';
import { wheelsOf } from './wheels.js';

const CONDA = 'micromamba, mamba or conda';
const PIP = `Python's pip (${OLDEST_PIP} or newer)`;
const GET_CONDA =
  'Install micromamba, which is a single file and needs no root ' +
  '(https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html)';
const GET_PIP = 'pip (on Debian or Ubuntu: `sudo apt-get install python3-pip`)';

const absence = (needed: string, cure: string): string =>
  `Installing needs ${needed}, and none is on the PATH. ${cure}, and try again.`;

export function condaInstaller(packages: readonly string[]): Installer {
  const conda = findConda(packages);
  if (conda !== undefined) return conda;
  throw new InstallError('ERR_CONDA_NOT_FOUND', absence(CONDA, GET_CONDA));
}

/** The installer of a release: by the route that is asked for, or else the first that is open. */
export async function toolkitInstaller(
  version: string,
  via: InstallRoute | undefined,
  signal: AbortSignal | undefined,
): Promise<Installer> {
  if (via === 'conda') return condaInstaller(packagesOf(version));
  const conda = via === 'pip' ? undefined : findConda(packagesOf(version));
  const installer = conda ?? (await findPip(wheelsOf(version), signal));
  if (installer !== undefined) return installer;
  if (via === 'pip') {
    throw new InstallError('ERR_PIP_NOT_FOUND', absence(PIP, `Install ${GET_PIP}`));
  }
  throw new InstallError(
    'ERR_CONDA_NOT_FOUND',
    absence(`${CONDA}, or else ${PIP}`, `${GET_CONDA}, or ${GET_PIP}`),
  );
}
