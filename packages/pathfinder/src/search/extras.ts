// Finds what needs only to suit CUDA's major: cuBLAS, cuDNN, a profiler. Its root need be no toolkit.
import { basename, relative } from 'node:path';
import type { Component, Product } from '../catalogue/component.js';
import { CATALOGUE } from '../catalogue/index.js';
import { namedFolder } from '../settings.js';
import type { FoundVia } from '../types.js';
import { majorOf } from '../version.js';
import { companionsOf, locateUnder, type Hit } from './locate.js';
import { places, type Place } from './places.js';
import { siteOf, wheelRecords, type WheelRecord } from './python.js';
import type { Search } from './search.js';
import { onWindows, system } from './system.js';
import { libraryVersion, toolkitVersion } from './versions.js';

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
  const own = product.pythonPackage ?? 'nvidia';
  return search.once(`${own} beside ${root}`, () => [
    ...new Set([root, ...search.match(site, own), ...search.match(site, 'nvidia/cu1*')]),
  ]);
}

/** The major that a file was built for, by the surest sign that there is. */
function builtFor(
  search: Search,
  root: string,
  { path }: Hit,
  records: readonly WheelRecord[],
  wanted: number,
): number | undefined {
  // Such as cu13, libcutensor/12, bin/12.9, or an archive's …_cuda12-archive.
  const inFolders = /(?:^|[\\/_]|cu)(1[1-3])(?:\.\d+)?[\\/]/.exec(relative(root, path))?.[1];
  const inName = /(?:^cu|_cuda)(1\d)\b/.exec(basename(root))?.[1];
  const recorded = records.find(({ major }) => major === wanted) ?? records[0];
  const version = inFolders ?? inName ?? recorded?.major ?? toolkitVersion(search, root);
  return version === undefined ? undefined : majorOf(String(version));
}

/** Most libraries have another number under each major, and then nothing else need be read. */
const numberTells = ({ abi }: Component, { number }: Hit): boolean =>
  abi !== undefined && number !== '' && abi[12][0] !== abi[13][0];

export function extraUnder(
  search: Search,
  base: string,
  component: Component,
  major: number,
): Omit<Extra, 'foundVia'> | undefined {
  const { product } = component;
  for (const root of withNeighbours(search, base, product)) {
    const hit = locateUnder(search, root, component, major);
    if (hit === undefined) continue;
    const records = wheelRecords(search, base, product);
    const isSettled = product.anyMajor ?? numberTells(component, hit);
    const built = isSettled ? major : (builtFor(search, root, hit, records, major) ?? major);
    if (built !== major) {
      search.note(hit.path, `for CUDA ${built}, not ${major}`);
      continue;
    }
    const version = libraryVersion(hit.path, records, major) ?? (hit.number || undefined);
    const release = component.companion && toolkitVersion(search, root);
    const companions = release === undefined ? [] : companionsOf(search, component, hit, release);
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
