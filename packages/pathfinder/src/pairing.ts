// Whether a copy of one library can serve a copy of another that needs it.
import { basename } from 'node:path';
import { CATALOGUE, isPart } from './catalogue/index.js';
import type { ComponentName } from './catalogue/names.js';
import type { Extra } from './search/extras.js';
import { numberIn } from './search/library-files.js';
import { loadedLibraries } from './search/loader.js';
import type { Search } from './search/search.js';
import { definedSymbols, importedSymbols } from './search/symbols.js';
import { toolkitVersion } from './search/versions.js';
import { asMajor, compareVersions, majorOf, versionInName } from './version.js';

/** A library that is there, and the name of one that it needs. */
export interface Need {
  readonly dependent: ComponentName;
  readonly at: Extra;
  readonly needed: ComponentName;
}

/** A copy that does not serve, and why, in words that follow its path. */
export interface Misfit {
  readonly path: string;
  readonly fault: string;
}

type Copy = Pick<Extra, 'path' | 'version'>;

const isExact = (version = ''): boolean => version.includes('.');

/** Libraries of one package, such as cuBLAS and cuBLASLt, call each other's private functions. */
function otherVersion({ dependent, at, needed }: Need, { version }: Copy): string | undefined {
  if (CATALOGUE[dependent].product !== CATALOGUE[needed].product) return undefined;
  const differs = isExact(version) && isExact(at.version) && version !== at.version;
  return differs ? `is ${version}, not ${at.version}` : undefined;
}

function lackedSymbol(search: Search, { at, needed }: Need, { path }: Copy): string | undefined {
  const isNeeded = (file: string): boolean => numberIn(file, CATALOGUE[needed]) !== undefined;
  const lacked = importedSymbols(search, at.path, isNeeded).find(
    (name) => definedSymbols(search, path)?.has(name) === false,
  );
  return lacked && `lacks ${lacked}`;
}

/** Newer releases of cuSPARSE open nvJitLink by name, so their symbols do not tell. */
function olderLinker(search: Search, { at, needed }: Need, copy: Extra): string | undefined {
  const { root, version = '' } = copy;
  if (needed !== 'nvJitLink' || root === at.root || !isExact(version)) return undefined;
  const oldest = toolkitVersion(search, at.root);
  if (oldest === undefined || majorOf(oldest) !== at.major) return undefined;
  return compareVersions(version, oldest) < 0 ? `is ${version}, older than ${oldest}` : undefined;
}

const faultOf = (search: Search, need: Need, copy: Copy): string | undefined =>
  otherVersion(need, copy) ?? lackedSymbol(search, need, copy);

export function misfitOf(search: Search, need: Need, copy: Extra): Misfit | undefined {
  const fault = faultOf(search, need, copy) ?? olderLinker(search, need, copy);
  return fault === undefined ? undefined : { path: copy.path, fault };
}

/** A dependency of an older release may load, but the library was not built against it. */
export function isOfOlderRelease(search: Search, { at, needed }: Need, copy: Extra): boolean {
  // A toolkit's part has a version that tells more than its root's.
  if (isPart(needed)) return false;
  const [own, other] = [at, copy].map(({ root }) => toolkitVersion(search, root));
  return own !== undefined && other !== undefined && compareVersions(other, own) < 0;
}

function loadedCopies(search: Search, name: ComponentName): string[] {
  return search.once(`loaded ${name}`, () =>
    loadedLibraries(search, [CATALOGUE[name]]).flatMap(([, paths]) => paths),
  );
}

/** The loader takes the first loaded copy that has the name it wants, whatever is opened later. */
export function loadedMisfit(search: Search, need: Need): Misfit | undefined {
  const { dependent, at, needed } = need;
  if (loadedCopies(search, dependent).includes(at.path)) return undefined;
  const component = CATALOGUE[needed];
  const numbers = component.abi?.[asMajor(at.major)];
  const misfits = loadedCopies(search, needed)
    .filter((path) => numbers?.includes(majorOf(numberIn(basename(path), component) ?? '')))
    .map((path) => {
      const fault = faultOf(search, need, { path, version: versionInName(path) });
      return fault === undefined ? undefined : { path, fault };
    });
  // Which of several came first is not known.
  return misfits.includes(undefined) ? undefined : misfits[0];
}
