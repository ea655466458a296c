import { CATALOGUE, isLibrary, type ComponentName } from './catalogue.js';
import { compatibleLocation, wantedVersion } from './compatibility.js';
import { findDriver } from './driver.js';
import { CudaNotFoundError } from './errors.js';
import { installableRelease } from './install/releases.js';
import type { Installation } from './search/installation.js';
import { noteStubs, stubRemark } from './search/library-files.js';
import type { Search } from './search/search.js';
import { variable } from './settings.js';
import type { Major } from './types.js';

function installCommand(version: string): string {
  // By its address, so that it works from any folder and under any package manager.
  const entry = new URL('../dist/index.js', import.meta.url).href.replaceAll("'", '%27');
  const options = `{ version: "${version}", onProgress: (p) => console.log(p.message) }`;
  return `node -e 'import("${entry}").then((m) => m.installToolkit(${options}))'`;
}

function cure(version: string, missing: readonly ComponentName[]): string {
  const extras = new Set(missing.flatMap((name) => CATALOGUE[name].extraPackage ?? []));
  const packages = [`cuda-version=${version}`, ...extras].join(' ');
  const steps =
    extras.size > 0
      ? 'Install it, and set CUDA_PATH to the new folder:\n' +
        `  micromamba create -p ./cuda --override-channels -c conda-forge ${packages}`
      : `Set CUDA_PATH to a toolkit that you have, or install one:\n  ${installCommand(version)}`;
  return variable('CUDA_TS_TOOLKIT') === undefined
    ? steps
    : `CUDA_TS_TOOLKIT limits the search to one root: correct it, or unset it and go on.\n${steps}`;
}

/** Notes where the missing libraries have stubs, and says so in a sentence. */
function stubsOf(search: Search, missing: readonly ComponentName[]): string {
  const remarks = missing.filter(isLibrary).map((name) => {
    const component = CATALOGUE[name];
    for (const root of search.roots) {
      for (const folder of search.foldersFor(root, component)) {
        noteStubs(search, folder, component.file);
      }
    }
    return stubRemark(search, component.file);
  });
  return remarks.join('');
}

export function noToolkit(
  search: Search,
  major: Major | undefined,
  required: readonly ComponentName[],
): CudaNotFoundError {
  const toolkit = `CUDA ${major ?? '12 or 13'} toolkit`;
  const having = required.length > 0 ? ` with ${required.join(', ')}` : '';
  const stubs = stubsOf(search, required.length > 0 ? required : ['nvrtc']);
  const asked = variable('CUDA_TS_MAJOR') === String(major) ? ` CUDA_TS_MAJOR is ${major}.` : '';
  return new CudaNotFoundError(
    `No ${toolkit}${having} was found.${asked}${stubs}`,
    cure(installableRelease(major ?? findDriver()?.cudaMajor ?? 13, required), required),
    search.searched,
  );
}

export function noComponent(
  search: Search,
  name: ComponentName,
  toolkit: Installation,
  others: readonly Installation[],
): CudaNotFoundError {
  const wanted = wantedVersion(name, toolkit);
  for (const other of others) {
    const version = other.locations[name]?.version;
    if (version !== undefined && !compatibleLocation(name, toolkit, [other])) {
      search.note(other.root, `its ${name} is ${version}, not ${wanted}`);
    }
  }
  // Without NVRTC the choice is still open, so any release that suits the driver will do.
  const version = toolkit.locations.nvrtc
    ? installableRelease(toolkit.major, [name], toolkit.version)
    : installableRelease(Math.min(toolkit.major, findDriver()?.cudaMajor ?? 13), [name]);
  return new CudaNotFoundError(
    `The toolkit in use, CUDA ${toolkit.version} at ${toolkit.root}, has no usable ${name} ` +
      `(${CATALOGUE[name].file}), and no other has one that suits it.${stubsOf(search, [name])}`,
    cure(version, [name]),
    search.searched,
  );
}
