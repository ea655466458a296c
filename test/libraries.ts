import { CudaNotFoundError, findLibrary, type LibraryName } from '@cuda-ts/pathfinder';

/** The library's path, if the toolkit under test has it. The tests install no math library. */
export function installed(name: LibraryName) {
  try {
    return findLibrary(name).path;
  } catch (error) {
    if (error instanceof CudaNotFoundError) return undefined;
    throw error;
  }
}
