import { join } from 'node:path';
import { DRIVER } from './catalogue/index.js';
import type { DriverLibraryName } from './catalogue/names.js';
import { CudaNotFoundError } from './errors.js';
import { libraryFiles, noteStubs, resolveLibrary, stubRemark } from './search/library-files.js';
import { cachedLibraries, configuredFolders, loadedLibraries } from './search/loader.js';
import { Search } from './search/search.js';
import { onArm, onWindows, system } from './search/system.js';
import { foldersIn, namedFolder } from './settings.js';
import type { Driver, FoundVia } from './types.js';
import { majorOf, versionInName } from './version.js';

function usualFolders(): string[] {
  const multiarch = onArm() ? 'aarch64-linux-gnu' : 'x86_64-linux-gnu';
  return [
    `/usr/lib/${multiarch}`,
    `/lib/${multiarch}`,
    '/usr/lib64',
    '/lib64',
    '/usr/lib',
    '/usr/local/nvidia/lib64',
    '/usr/lib/wsl/lib',
    // Debian's own packages, and then Jetson's.
    ...['nvidia/current', 'nvidia', 'tegra'].map((folder) => `/usr/lib/${multiarch}/${folder}`),
  ].map((folder) => system.path(folder));
}

type Candidate = readonly [FoundVia, string];
type Naming = (typeof DRIVER)[DriverLibraryName];

/** Lazy, so that an early hit reads nothing further. */
function* linuxCandidates(search: Search, naming: Naming): Generator<Candidate> {
  const { soname } = naming;
  const tried: Candidate[] = [];
  function* inFolders(foundVia: FoundVia, folders: readonly string[]): Generator<Candidate> {
    for (const folder of folders) {
      yield [foundVia, join(folder, soname)];
      search.note(folder, `no usable ${soname} (${foundVia})`);
      tried.push([foundVia, folder]);
    }
  }

  yield* inFolders('LD_LIBRARY_PATH', foldersIn('LD_LIBRARY_PATH'));
  for (const [, paths] of cachedLibraries(search, [{ file: soname }])) {
    for (const path of paths) yield ['ld.so.cache', path];
  }
  search.note(system.path('/etc/ld.so.cache'), `no usable ${soname}`);
  yield* inFolders('ld.so.conf', configuredFolders(search));
  yield* inFolders('system', usualFolders());

  // A container may be given the versioned file without the link that ldconfig would make.
  for (const [foundVia, folder] of tried) {
    for (const { path, number } of libraryFiles(search, folder, naming)) {
      if (number.includes('.')) yield [foundVia, path];
    }
    noteStubs(search, folder, naming);
  }
}

function* windowsCandidates(search: Search, { windowsFile }: Naming): Generator<Candidate> {
  const usual = [
    ...namedFolder('SystemRoot').map((root) => join(root, 'System32')),
    ...namedFolder('ProgramFiles').map((root) => join(root, 'NVIDIA Corporation/NVSMI')),
  ];
  for (const [foundVia, folders] of [
    ['system', usual],
    ['PATH', foldersIn('PATH')],
  ] as const) {
    for (const folder of folders) {
      yield [foundVia, join(folder, windowsFile)];
      search.note(folder, `no usable ${windowsFile} (${foundVia})`);
    }
  }
}

function* candidates(search: Search, naming: Naming): Generator<Candidate> {
  for (const [, paths] of loadedLibraries(search, [naming])) {
    for (const path of paths) yield ['already-loaded', path];
  }
  yield* (onWindows() ? windowsCandidates : linuxCandidates)(search, naming);
}

function driverAt(path: string, foundVia: FoundVia): Driver {
  const version = versionInName(path);
  // On WSL and Jetson the file is libcuda.so.1.1, which is not the driver's version.
  if (version === undefined || majorOf(version) === 1) {
    return { path, version: undefined, cudaMajor: undefined, foundVia };
  }
  const branch = majorOf(version);
  return { path, version, cudaMajor: branch >= 580 ? 13 : branch >= 525 ? 12 : 11, foundVia };
}

export function searchDriver(search: Search, name: DriverLibraryName = 'cuda'): Driver | undefined {
  for (const [foundVia, candidate] of candidates(search, DRIVER[name])) {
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

const CURE =
  'Install the driver, 525 or newer for CUDA 12 and 580 or newer for CUDA 13 (on Ubuntu: ' +
  '`sudo ubuntu-drivers install`). Start a container with `--gpus all`. ' +
  'On WSL, install the driver in Windows.';

export function requireDriver(name: DriverLibraryName): Driver {
  const [search, naming] = [new Search(), DRIVER[name]];
  const driver = searchDriver(search, name);
  if (driver !== undefined) return driver;
  const file = onWindows() ? naming.windowsFile : naming.soname;
  throw new CudaNotFoundError(
    `The NVIDIA driver (${file}) was not found.${stubRemark(search, naming)}`,
    name === 'nvcudla' ? 'It comes only with the driver of a Jetson or DRIVE system.' : CURE,
    search.searched,
    search.problems,
  );
}
