import { dirname, join } from 'node:path';
import {
  CATALOGUE,
  COMPONENT_NAMES,
  isLibrary,
  type Component,
  type ComponentName,
} from '../catalogue.js';
import type { FoundVia, Toolkit } from '../types.js';
import { majorOf, versionInName } from '../version.js';
import { libraryFiles, resolveLibrary } from './library-files.js';
import { places } from './places.js';
import type { Search } from './search.js';
import { toolkitVersion, wheelVersion } from './versions.js';

/** Where a component is. */
export interface Location {
  readonly path: string;
  readonly version: string;
  readonly dependencies: readonly string[];
  readonly foundVia: FoundVia;
}

type Root = Omit<Toolkit, 'components'>;

/** A toolkit with the location of each component. Plain data, so that workers can inherit it. */
export interface Installation extends Root {
  readonly locations: Readonly<Partial<Record<ComponentName, Location>>>;
}

function companionsOf(search: Search, at: Root, component: Component, folders: string[]): string[] {
  if (component.companion === undefined) return [];
  const name = `${component.companion}.${at.version}`;
  const found = folders.flatMap((folder) => resolveLibrary(search, join(folder, name)) ?? []);
  if (found.length === 0) search.note(at.root, `${component.file} lacks its ${name}`);
  return found.slice(0, 1);
}

function locateLibrary(search: Search, at: Root, component: Component): Location | undefined {
  const { file, ownNumbering = false } = component;
  for (const folder of search.foldersFor(at.root, component)) {
    for (const candidate of libraryFiles(search, folder, file)) {
      if (!ownNumbering && majorOf(candidate.number) !== at.major) continue;
      const path = resolveLibrary(search, candidate.path);
      if (path === undefined) continue;
      const exact = ownNumbering
        ? undefined
        : (versionInName(path) ?? wheelVersion(search, at.root, component, at.major));
      const dependencies = companionsOf(search, at, component, [dirname(path), folder]);
      return { path, version: exact ?? at.version, dependencies, foundVia: at.foundVia };
    }
  }
  return undefined;
}

function locateFile(search: Search, at: Root, name: ComponentName): Location | undefined {
  const component = CATALOGUE[name];
  for (const folder of search.foldersFor(at.root, component)) {
    const file = search.resolve(`${folder}/${component.file}`);
    const path = file !== undefined && name.startsWith('headers:') ? search.resolve(folder) : file;
    if (path !== undefined) {
      return { path, version: at.version, dependencies: [], foundVia: at.foundVia };
    }
  }
  return undefined;
}

/** The toolkit at a real path, if there is one. */
export function inspectRoot(
  search: Search,
  root: string,
  foundVia: FoundVia,
): Installation | undefined {
  const version = toolkitVersion(search, root);
  if (version === undefined) return undefined;
  const at = { root, version, major: majorOf(version), foundVia };
  const locations: Partial<Record<ComponentName, Location>> = {};
  for (const name of COMPONENT_NAMES) {
    const location = isLibrary(name)
      ? locateLibrary(search, at, CATALOGUE[name])
      : locateFile(search, at, name);
    if (location !== undefined) locations[name] = location;
  }
  return Object.keys(locations).length > 0 ? { ...at, locations } : undefined;
}

/** Every toolkit, in search order, once each. Lazy, so that a caller can stop early. */
export function* findInstallations(search: Search): Generator<Installation, undefined> {
  for (const [foundVia, rootsIn] of places()) {
    for (const folder of new Set(rootsIn(search))) {
      const root = search.resolve(folder);
      if (root === undefined) {
        search.note(folder, `not there (${foundVia})`);
      } else if (!search.roots.has(root)) {
        search.roots.add(root);
        const installation = inspectRoot(search, root, foundVia);
        search.note(root, `${summary(installation)} (${foundVia})`);
        if (installation !== undefined) yield installation;
      }
    }
  }
}

function summary(installation: Installation | undefined): string {
  if (installation === undefined) return 'no toolkit whose version can be read';
  return `CUDA ${installation.version}${installation.locations.nvrtc ? '' : ' without NVRTC'}`;
}

export function toToolkit({ root, version, major, foundVia, locations }: Installation): Toolkit {
  const components = COMPONENT_NAMES.filter((name) => name in locations);
  return { root, version, major, foundVia, components };
}
