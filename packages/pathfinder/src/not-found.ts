import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Product } from './catalogue/component.js';
import { CATALOGUE, type PartName } from './catalogue/index.js';
import type { ComponentName } from './catalogue/names.js';
import { compatibleLocation, wantedVersion } from './compatibility.js';
import { findDriver } from './driver.js';
import { CudaNotFoundError } from './errors.js';
import { installOf } from './install/installed.js';
import { installableRelease, packagesOf } from './install/releases.js';
import type { Extra } from './search/extras.js';
import type { Installation } from './search/installation.js';
import { foldersFor } from './search/layout.js';
import { noteStubs, stubRemark } from './search/library-files.js';
import type { Search } from './search/search.js';
import { onArm, onWindows, system } from './search/system.js';
import { namedFolder, variable } from './settings.js';
import type { Major } from './types.js';

function installCommand(version: string): string {
  // By its address, so that it works from any folder and under any package manager.
  const entry = new URL('../dist/index.js', import.meta.url).href.replaceAll("'", '%27');
  const install = `(onProgress) => m.installToolkit({ version: "${version}", onProgress })`;
  return `node -e 'import("${entry}").then((m) => m.withProgressLine(${install}))'`;
}

/** Why no install can help on this machine, if that is so. */
function unsupportedReason({ only }: Product): string | undefined {
  const { platform, arch } = system;
  if (!/^(linux|win32)$/.test(platform) || !/^(x64|arm64)$/.test(arch)) {
    return `CUDA exists for Linux and Windows on x64 and arm64, and this is ${platform}-${arch}.`;
  }
  const isHere = !(only?.includes('Linux') && onWindows()) && !(only?.includes('Arm') && !onArm());
  return isHere ? undefined : `It exists only for ${only}.`;
}

function unlessAbsent(missing: readonly ComponentName[], steps: string): string {
  const [reason] = [...missing, 'nvrtc' as const].flatMap(
    (name) => unsupportedReason(CATALOGUE[name].product) ?? [],
  );
  if (reason !== undefined) return reason;
  return variable('CUDA_TS_TOOLKIT') === undefined
    ? steps
    : `CUDA_TS_TOOLKIT limits the search to one root: correct it, or unset it and go on.\n${steps}`;
}

function condaCure(version: string, packages: Iterable<string>): string {
  const specs = [`cuda-version=${version}`, ...packages].join(' ');
  // Creating it again would delete what an earlier cure put there.
  if (namedFolder('CUDA_PATH').some((root) => existsSync(join(root, 'conda-meta')))) {
    const install = 'micromamba install -p "$CUDA_PATH" --override-channels -c conda-forge';
    return `Install it:\n  ${install} ${specs}`;
  }
  return (
    'Install it, and set CUDA_PATH to the new folder:\n' +
    `  micromamba create -p ./cuda --override-channels -c conda-forge ${specs}`
  );
}

function cure(version: string, missing: readonly ComponentName[]): string {
  const extras = new Set(missing.flatMap((name) => CATALOGUE[name].product.conda ?? []));
  // Installing again would leave as it is an install of ours that can compile and link.
  const ours = installOf(version);
  if (ours?.isWhole && missing.some((name) => ours.missing.includes(name))) {
    for (const name of packagesOf(version)) if (!name.startsWith('cuda-version')) extras.add(name);
  }
  const how =
    onWindows() || onArm() ? " with NVIDIA's installer." : `:\n  ${installCommand(version)}`;
  const steps =
    extras.size > 0
      ? condaCure(version, extras)
      : `Set CUDA_PATH to a toolkit that you have, or install one${how}`;
  return unlessAbsent(missing, steps);
}

function extraCure(name: ComponentName, major: number): string {
  const { wheel, conda, variable: own = 'CUDA_PATH' } = CATALOGUE[name].product;
  const commands = [
    ...(wheel ? [`  pip install ${wheel(major)}`] : []),
    ...(conda ? [`  micromamba install -c conda-forge cuda-version=${major} ${conda}`] : []),
  ];
  const ways = commands.length > 0 ? ', or install it into the active environment:' : '.';
  return unlessAbsent([name], [`Set ${own} to a root that has it${ways}`, ...commands].join('\n'));
}

/** Notes where the missing libraries have stubs, and says so in a sentence. */
function stubsOf(search: Search, missing: readonly ComponentName[]): string {
  const libraries = missing.map((name) => CATALOGUE[name]).filter(({ kind }) => kind === 'library');
  const remarks = libraries.map((library) => {
    for (const root of search.roots) {
      for (const folder of foldersFor(search, root, library)) noteStubs(search, folder, library);
    }
    return stubRemark(search, library);
  });
  return remarks.join('');
}

const miss = (search: Search, problem: string, steps: string): CudaNotFoundError =>
  new CudaNotFoundError(problem, steps, search.searched, search.problems);

export function noToolkit(
  search: Search,
  major: Major | undefined,
  required: readonly ComponentName[],
): CudaNotFoundError {
  const toolkit = `CUDA ${major ?? '12 or 13'} toolkit`;
  const having = required.length > 0 ? ` with ${required.join(', ')}` : '';
  const stubs = stubsOf(search, required.length > 0 ? required : ['nvrtc']);
  const asked = variable('CUDA_TS_MAJOR') === String(major) ? ` CUDA_TS_MAJOR is ${major}.` : '';
  return miss(
    search,
    `No ${toolkit}${having} was found.${asked}${stubs}`,
    cure(installableRelease(major ?? findDriver()?.cudaMajor ?? 13, required), required),
  );
}

export function noComponent(
  search: Search,
  name: PartName,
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
  return miss(
    search,
    `The toolkit in use, CUDA ${toolkit.version} at ${toolkit.root}, has no usable ${name} ` +
      `(${CATALOGUE[name].file}), and no other has one that suits it.${stubsOf(search, [name])}`,
    cure(version, [name]),
  );
}

export function noExtra(
  search: Search,
  name: ComponentName,
  majors: readonly number[],
): CudaNotFoundError {
  const { product } = CATALOGUE[name];
  const built = product.anyMajor
    ? ''
    : ` for CUDA ${majors.toSorted((a, b) => a - b).join(' or ')}`;
  const problem = `No ${name}${built} was found.${stubsOf(search, [name])}`;
  return miss(search, problem, extraCure(name, majors[0] ?? 13));
}

export function noDependency(
  search: Search,
  dependent: ComponentName,
  { path, major }: Extra,
  name: ComponentName,
): CudaNotFoundError {
  const problem =
    `${dependent} is at ${path}, but it needs ${name} for CUDA ${major}, which was not found.` +
    stubsOf(search, [name]);
  return miss(search, problem, extraCure(name, major));
}
