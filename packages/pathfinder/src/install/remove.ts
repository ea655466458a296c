import { lstatSync } from 'node:fs';
import { checkText } from '../arguments.js';
import { removeEnvironment } from './environment.js';
import { InstallError } from './errors.js';
import { folderOf, installedToolkits, installOf, RELEASE } from './installed.js';
import type { InstalledToolkit } from './types.js';

/**
 * Deletes a release that {@link installToolkit} installed, and says what it was. The toolkit goes
 * from view in one step, so an interrupted removal leaves nothing that looks whole.
 * @throws {@link InstallError} `ERR_NOT_INSTALLED` if it is not there, or is not ours.
 */
export async function removeToolkit(version: string): Promise<InstalledToolkit> {
  checkText('version', version, RELEASE, "a 12.x or 13.x release, as '13.2'");
  const [folder, installed] = [folderOf(version), installOf(version)];
  if (installed === undefined && lstatSync(folder, { throwIfNoEntry: false }) !== undefined) {
    const problem = `${folder} was not made by cuda-ts, and is left as it is.`;
    throw new InstallError('ERR_NOT_INSTALLED', problem);
  }
  // Even with no toolkit, an interrupted install or removal may have left files.
  await removeEnvironment(folder);
  if (installed !== undefined) return installed;
  const others = installedToolkits().map((each) => each.version);
  throw new InstallError(
    'ERR_NOT_INSTALLED',
    `CUDA ${version} is not installed. cuda-ts has installed ${others.join(', ') || 'no toolkit'}.`,
  );
}
