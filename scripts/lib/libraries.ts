// From source, since a library is wanted before anything is built.
import {
  CudaNotFoundError,
  findDriver,
  findLibrary,
  type LibraryName,
  type OptionalName,
  requestedMajor,
  selectToolkit,
} from '../../packages/pathfinder/src/index.js';
import { toolkit } from './installs.js';

/** Installs a library unless the machine has one that suits its toolkit. It follows `anyToolkit`. */
export async function anyLibrary(name: LibraryName & OptionalName): Promise<void> {
  // This process may have selected a toolkit that `anyToolkit` then found too new for the driver.
  const major = requestedMajor() ?? (findDriver()?.cudaMajor === 12 ? 12 : selectToolkit().major);
  try {
    findLibrary(name, { major, scope: 'local' });
  } catch (error) {
    const cure = error instanceof CudaNotFoundError && error.install?.options;
    // A toolkit that the user named is not ours to add to.
    if (!cure || process.env.CUDA_TS_TOOLKIT) throw error;
    console.log(`This machine has no ${name} for CUDA ${cure.version}.`);
    await toolkit(cure.version, cure.with);
  }
}
