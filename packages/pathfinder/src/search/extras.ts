// Finds what needs only to suit CUDA's major: cuBLAS, cuDNN, a profiler. Its root need be no toolkit.
import { basename, relative } from 'node:path';
import type { Component, Product } from '../catalogue/component.js';
import { CATALOGUE } from '../catalogue/index.js';
import { namedFolder } from '../settings.js';
import type { FoundVia } from '../types.js';
import { majorOf, versionInName } from '../version.js';
import { companionOf, locateUnder, type Hit } from './locate.js';
import { places, type Place } from './places.js';
import { siteOf, wheelRecords } from './python.js';
import type { Search } from './search.js';
import { onWindows, system } from './system.js';
import { toolkitVersion } from './versions.js';

export interface Root {
  readonly root: string;
  readonly foundVia: FoundVia;
}

export interface Extra extends Root {
  readonly path: string;
  readonly version: string | undefined;
  readonly companions: readonly string[];
  /** The major of CUDA that it was taken for. */
  readonly major: number;
}

/** Wheels of one environment lie side by side, and belong together. */
function withNeighbours(search: Search, root: string, product: Product): string[] {
  const site = siteOf(root);
  if (site === undefined) return [root];
  const folders = [product.pythonPackage ?? 'nvidia', 'nvidia/cu1*'];
  return [...new Set([root, ...folders.flatMap((folder) => search.match(site, folder))])];
}

/** The major that a root's contents were built for, if anything tells. */
function builtFor(search: Search, root: string): number | undefined {
  const named = /(?:^cu|_cuda)(1\d)\b/.exec(basename(root))?.[1];
  const version = named ?? toolkitVersion(search, root);
  return version === undefined ? undefined : majorOf(version);
}

/** Its name, or a folder that it is in, is for one major alone. */
function showsMajor({ abi }: Component, hit: Hit, root: string, major: number): boolean {
  if (abi !== undefined && hit.number !== '' && abi[12][0] !== abi[13][0]) return true;
  return relative(root, hit.folder).includes(String(major));
}

export function extraUnder(
  search: Search,
  base: string,
  component: Component,
  major: number,
): Omit<Extra, 'foundVia'> | undefined {
  const { product } = component;
  const site = siteOf(base);
  for (const root of withNeighbours(search, base, product)) {
    const hit = locateUnder(search, root, component, major);
    if (hit === undefined) continue;
    const records = site === undefined ? [] : wheelRecords(search, site, product);
    const record = records.find((each) => each.major === major);
    if (!product.anyMajor && !showsMajor(component, hit, root, major)) {
      const isShared = /^cu\d/.test(basename(root));
      const built =
        (isShared ? undefined : (record ?? records[0])?.major) ?? builtFor(search, root);
      if (built !== undefined && built !== major) {
        search.note(hit.path, `for CUDA ${built}, not ${major}`);
        continue;
      }
    }
    const version = versionInName(hit.path) ?? record?.version ?? (hit.number || undefined);
    const release = component.companion && toolkitVersion(search, root);
    const companion =
      release === undefined ? undefined : companionOf(search, component, hit, release);
    const companions = companion === undefined ? [] : [companion];
    return { root: base, path: hit.path, version, companions, major };
  }
  return undefined;
}

function homesOf(search: Search, { homes }: Product): string[] {
  const pattern = onWindows() ? homes?.win32 : homes?.linux;
  const parents = onWindows() ? namedFolder('ProgramFiles') : [system.path('/')];
  return pattern === undefined ? [] : parents.flatMap((parent) => search.match(parent, pattern));
}

function placesOf(product: Product, nearby: readonly Root[]): Place[] {
  const { variable } = product;
  return places(
    [
      ...(variable === undefined ? [] : [[variable, () => namedFolder(variable)] as const]),
      ...nearby.map(({ root, foundVia }): Place => [foundVia, () => [root]]),
    ],
    [['system', (search) => [...homesOf(search, product), system.path('/usr/local')]]],
  );
}

/** The first copy for one of these majors. `nearby` are roots to try ahead of the usual order. */
export function findExtra(
  search: Search,
  component: Component,
  majors: readonly number[],
  nearby: readonly Root[],
): Extra | undefined {
  // Headers follow their library, so that the two agree.
  const libraries = Object.values(CATALOGUE).filter(
    (each) =>
      each.kind === 'library' &&
      (component.kind === 'library' ? each === component : each.product === component.product),
  );
  for (const [foundVia, look] of placesOf(component.product, nearby)) {
    for (const folder of new Set(look(search, libraries))) {
      // With no `nvidia` among the wheels, there may still be a neighbour of it.
      const root = search.resolve(folder) ?? folder;
      search.roots.add(root);
      for (const major of majors) {
        const extra = extraUnder(search, root, component, major);
        if (extra !== undefined) return { ...extra, foundVia };
      }
      search.note(root, `no usable ${component.file} (${foundVia})`);
    }
  }
  return undefined;
}
