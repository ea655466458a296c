// Finds one component under one root.
import { dirname, join } from 'node:path';
import type { Component } from '../catalogue/component.js';
import { majorOf } from '../version.js';
import { fileNames, foldersFor } from './layout.js';
import { libraryFiles, resolveLibrary, type LibraryFile } from './library-files.js';
import type { Search } from './search.js';
import { onWindows } from './system.js';

/** A file, or a folder of headers. */
export interface Hit {
  /** With links resolved. */
  readonly path: string;
  /** The folder that it was found in, before that. */
  readonly folder: string;
  /** For a library, what its name there says of its version. */
  readonly number?: string;
}

function suits({ number }: LibraryFile, { abi, compatibility }: Component, major: number): boolean {
  if (abi === undefined) return true;
  // On Linux a name with no number is the linker's, and may lead to any version.
  if (number === '') return onWindows();
  // Toolkits of other majors are listed too, and their parts are numbered the same way.
  if (compatibility !== undefined) return majorOf(number) === major;
  return (major === 12 || major === 13) && abi[major].includes(majorOf(number));
}

function inFolder(
  search: Search,
  folder: string,
  component: Component,
  major: number,
): Hit | undefined {
  if (component.kind === 'library') {
    for (const file of libraryFiles(search, folder, component)) {
      const path = suits(file, component, major) ? resolveLibrary(search, file.path) : undefined;
      if (path !== undefined) return { path, folder, number: file.number };
    }
    return undefined;
  }
  for (const name of fileNames(component)) {
    const [listed] = search.match(folder, name.split('/', 1)[0] ?? name);
    const file = listed === undefined ? undefined : search.resolveFile(join(folder, name));
    const path = file !== undefined && component.kind === 'headers' ? search.resolve(folder) : file;
    if (path !== undefined) return { path, folder };
  }
  return undefined;
}

export function locateUnder(
  search: Search,
  root: string,
  component: Component,
  major: number,
): Hit | undefined {
  for (const folder of foldersFor(search, root, component, major)) {
    const hit = inFolder(search, folder, component, major);
    if (hit !== undefined) return hit;
  }
  return undefined;
}

/** The library of this release that one opens by bare name, which the loader may not find. */
export function companionOf(
  search: Search,
  { companion }: Component,
  { path, folder }: Hit,
  release: string,
): string | undefined {
  if (companion === undefined) return undefined;
  return [...new Set([dirname(path), folder])]
    .flatMap((each) => libraryFiles(search, each, companion))
    .filter(({ number }) => number === release)
    .flatMap((file) => resolveLibrary(search, file.path) ?? [])[0];
}
