import { basename, dirname, join, resolve } from 'node:path';
import { CATALOGUE, foldersOf, LIBRARY_NAMES } from '../catalogue.js';
import { foldersIn, toolkitsDirectory, variable } from '../settings.js';
import type { FoundVia } from '../types.js';
import { newestFirst } from '../version.js';
import { libraryFiles, resolveLibrary } from './library-files.js';
import { cachedLibraries, configuredFolders, loadedLibraries } from './loader.js';
import type { Search } from './search.js';
import { system } from './system.js';

/** A place to look: it gives folders that may be the root of a toolkit, best first. */
type Place = readonly [FoundVia, (search: Search) => string[]];

const LIBRARIES = LIBRARY_NAMES.map((name) => CATALOGUE[name]);
const LIBRARY_FILES = LIBRARIES.map(({ file }) => file);

function named(name: string): string[] {
  const folder = variable(name);
  return folder === undefined ? [] : [resolve(folder)];
}

function children(search: Search, folder: string, pattern: RegExp): string[] {
  const names = search.list(folder).filter((name) => pattern.test(name));
  return newestFirst(names).map((name) => join(folder, name));
}

/** CUDA 13's wheels share `nvidia/cu13`; CUDA 12's have a folder each under `nvidia`. */
function wheels(search: Search): string[] {
  return [...named('VIRTUAL_ENV'), ...named('CONDA_PREFIX')].flatMap((environment) => {
    const roots = children(search, join(environment, 'lib'), /^python3/)
      .map((python) => join(python, 'site-packages/nvidia'))
      .filter((nvidia) => search.list(nvidia).length > 0)
      .flatMap((nvidia) => [...children(search, nvidia, /^cu\d+$/), nvidia]);
    if (roots.length === 0) search.note(environment, 'no NVIDIA wheels (pip)');
    return roots;
  });
}

/** The toolkit's root in the folder of one of our installs, which conda or pip has filled. */
export function installedRoot(search: Search, folder: string): string {
  if (!search.list(folder).includes('nvidia')) return folder;
  const nvidia = join(folder, 'nvidia');
  return children(search, nvidia, /^cu\d+$/)[0] ?? nvidia;
}

/** Unfinished installs have hidden names, which do not match. */
function installed(search: Search): string[] {
  const roots = children(search, toolkitsDirectory(), /^\d+\.\d+$/);
  if (roots.length === 0) search.note(toolkitsDirectory(), 'nothing installed');
  return roots.map((folder) => installedRoot(search, folder));
}

function usualFolders(search: Search): string[] {
  const installers = ['/usr/local', '/opt'].flatMap((parent) => [
    system.path(`${parent}/cuda`),
    ...children(search, system.path(parent), /^cuda-\d/),
  ]);
  return [...installers, system.path('/usr')];
}

/** The root that a library belongs to: its folder, less the part that a layout explains. */
function rootOf(library: string): string {
  const folder = dirname(library);
  const [layout = ''] = LIBRARIES.filter(({ file }) => basename(library).startsWith(file))
    .flatMap(foldersOf)
    .filter((sub) => folder.endsWith(`/${sub}`))
    .toSorted((a, b) => b.length - a.length);
  return resolve(folder.slice(0, folder.length - layout.length));
}

function rootsOf(search: Search, libraries: readonly string[]): string[] {
  return libraries.flatMap((path) => resolveLibrary(search, path) ?? []).map(rootOf);
}

function rootsBehind(search: Search, folders: readonly string[]): string[] {
  return folders.flatMap((folder) => {
    const files = LIBRARY_FILES.flatMap((file) => libraryFiles(search, folder, file));
    if (files.length === 0) search.note(folder, "no toolkit's libraries");
    return rootsOf(
      search,
      files.map(({ path }) => path),
    );
  });
}

const SEARCH_ORDER: readonly Place[] = [
  ['already-loaded', (search) => rootsOf(search, loadedLibraries(search, LIBRARY_FILES))],
  ['CUDA_PATH', () => named('CUDA_PATH')],
  ['CUDA_HOME', () => named('CUDA_HOME')],
  ['conda', () => named('CONDA_PREFIX')],
  ['pip', wheels],
  ['installed', installed],
  ['LD_LIBRARY_PATH', (search) => rootsBehind(search, foldersIn('LD_LIBRARY_PATH'))],
  ['ld.so.cache', (search) => rootsOf(search, cachedLibraries(search, LIBRARY_FILES))],
  ['ld.so.conf', (search) => rootsBehind(search, configuredFolders(search))],
  ['system', usualFolders],
];

export function places(): readonly Place[] {
  const only = named('CUDA_TS_TOOLKIT');
  return only.length > 0 ? [['CUDA_TS_TOOLKIT', () => only]] : SEARCH_ORDER;
}
