import { basename, dirname, join } from 'node:path';
import { CATALOGUE, LIBRARY_NAMES, type Component } from '../catalogue.js';
import { majorOf, releaseOf, versionInName } from '../version.js';
import { libraryFiles, resolveLibrary } from './library-files.js';
import type { Search } from './search.js';

/** Wheels leave versions out of file names; pip's records beside `nvidia` have them. */
export function wheelVersion(
  search: Search,
  root: string,
  { wheel }: Component,
  major: number,
): string | undefined {
  const nvidia = [root, dirname(root)].find((folder) => basename(folder) === 'nvidia');
  if (nvidia === undefined) return undefined;
  const record = new RegExp(`^nvidia_${wheel}(?:_cu\\d+)?-(${major}(?:\\.\\d+)+).*\\.dist-info$`);
  return search.list(dirname(nvidia)).flatMap((name) => record.exec(name)?.[1] ?? [])[0];
}

function fromLibrary(search: Search, root: string, component: Component): string | undefined {
  for (const folder of search.foldersFor(root, component)) {
    for (const { path, number } of libraryFiles(search, folder, component.file)) {
      const real = number === '' ? undefined : resolveLibrary(search, path);
      if (real === undefined) continue;
      const major = majorOf(number);
      const companions =
        component.companion === undefined
          ? []
          : libraryFiles(search, dirname(real), component.companion);
      return (
        versionInName(real) ??
        wheelVersion(search, root, component, major) ??
        companions.find((file) => file.number.startsWith(`${major}.`))?.number
      );
    }
  }
  return undefined;
}

function fromHeader(search: Search, root: string): string | undefined {
  for (const folder of search.foldersFor(root, CATALOGUE['headers:cudart'])) {
    // The header runs to a megabyte, and the definition is near its top.
    const text = search.readStart(join(folder, 'cuda.h'), 32_768)?.toString('latin1');
    const number = Number(/#define\s+CUDA_VERSION\s+(\d+)/.exec(text ?? '')?.[1]);
    if (number > 0) return `${Math.floor(number / 1000)}.${Math.floor((number % 1000) / 10)}`;
  }
  return undefined;
}

function fromManifest(search: Search, root: string): string | undefined {
  const text = search.read(join(root, 'version.json'))?.toString() ?? '';
  return /"cuda"\s*:\s*\{[^}]*"version"\s*:\s*"(\d+\.\d+)/.exec(text)?.[1];
}

function fromCondaRecords(search: Search, root: string): string | undefined {
  const records = search.list(join(root, 'conda-meta'));
  return records.flatMap((name) => /^cuda-version-(\d+\.\d+)/.exec(name)?.[1] ?? [])[0];
}

function fromAnyLibrary(search: Search, root: string): string | undefined {
  return LIBRARY_NAMES.map((name) => CATALOGUE[name])
    .filter(({ ownNumbering }) => ownNumbering === undefined)
    .flatMap((component) => fromLibrary(search, root, component) ?? [])[0];
}

/** The release of the toolkit at a root. NVRTC's counts first, since the rest must suit it. */
export function toolkitVersion(search: Search, root: string): string | undefined {
  const version =
    fromLibrary(search, root, CATALOGUE.nvrtc) ??
    fromHeader(search, root) ??
    fromManifest(search, root) ??
    fromCondaRecords(search, root) ??
    fromAnyLibrary(search, root);
  return version === undefined ? undefined : releaseOf(version);
}
