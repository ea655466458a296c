import { join } from 'node:path';
import type { DriverLibraryName } from './catalogue.js';
import { CudaNotFoundError } from './errors.js';
import { libraryFiles, noteStubs, resolveLibrary, stubRemark } from './search/library-files.js';
import { cachedLibraries, configuredFolders, loadedLibraries } from './search/loader.js';
import { Search } from './search/search.js';
import { system } from './search/system.js';
import { foldersIn } from './settings.js';
import type { Driver, FoundVia } from './types.js';
import { majorOf, versionInName } from './version.js';

const FILES: Readonly<Record<DriverLibraryName, string>> = {
  cuda: 'libcuda.so',
  nvml: 'libnvidia-ml.so',
};

const USUAL_FOLDERS = [
  '/usr/lib/x86_64-linux-gnu',
  '/lib/x86_64-linux-gnu',
  '/usr/lib64',
  '/lib64',
  '/usr/lib',
  '/usr/local/nvidia/lib64',
  '/usr/lib/wsl/lib',
];

type Candidate = readonly [FoundVia, string];

/** Lazy, so that an early hit reads nothing further. */
function* candidates(search: Search, file: string): Generator<Candidate> {
  const soname = `${file}.1`;
  const tried: Candidate[] = [];
  function* inFolders(foundVia: FoundVia, folders: readonly string[]): Generator<Candidate> {
    for (const folder of folders) {
      yield [foundVia, join(folder, soname)];
      search.note(folder, `no usable ${soname} (${foundVia})`);
      tried.push([foundVia, folder]);
    }
  }

  for (const path of loadedLibraries(search, [file])) yield ['already-loaded', path];
  yield* inFolders('LD_LIBRARY_PATH', foldersIn('LD_LIBRARY_PATH'));
  for (const path of cachedLibraries(search, [soname])) yield ['ld.so.cache', path];
  search.note(system.path('/etc/ld.so.cache'), `no usable ${soname}`);
  yield* inFolders('ld.so.conf', configuredFolders(search));
  yield* inFolders(
    'system',
    USUAL_FOLDERS.map((folder) => system.path(folder)),
  );

  // A container may be given the versioned file without the link that ldconfig would make.
  for (const [foundVia, folder] of tried) {
    for (const { path, number } of libraryFiles(search, folder, file)) {
      if (number.includes('.')) yield [foundVia, path];
    }
    noteStubs(search, folder, file);
  }
}

function driverAt(path: string, foundVia: FoundVia): Driver {
  const version = versionInName(path);
  // On WSL the file is libcuda.so.1.1, which is not the driver's version.
  if (version === undefined || majorOf(version) === 1) {
    return { path, version: undefined, cudaMajor: undefined, foundVia };
  }
  const branch = majorOf(version);
  return { path, version, cudaMajor: branch >= 580 ? 13 : branch >= 525 ? 12 : 11, foundVia };
}

export function searchDriver(search: Search, file = FILES.cuda): Driver | undefined {
  for (const [foundVia, candidate] of candidates(search, file)) {
    const path = resolveLibrary(search, candidate);
    if (path !== undefined) return driverAt(path, foundVia);
  }
  return undefined;
}

/**
 * The NVIDIA driver's library, looked for as the system's loader would, or `undefined` if there
 * is none. It loads nothing, and searches afresh at every call.
 */
export function findDriver(): Driver | undefined {
  return searchDriver(new Search());
}

export function requireDriver(name: DriverLibraryName): Driver {
  const [search, file] = [new Search(), FILES[name]];
  const driver = searchDriver(search, file);
  if (driver !== undefined) return driver;
  throw new CudaNotFoundError(
    `The NVIDIA driver (${file}.1) was not found.${stubRemark(search, file)}`,
    'Install the driver, 525 or newer for CUDA 12 and 580 or newer for CUDA 13 (on Ubuntu: ' +
      '`sudo ubuntu-drivers install`). Start a container with `--gpus all`. ' +
      'On WSL, install the driver in Windows.',
    search.searched,
  );
}
