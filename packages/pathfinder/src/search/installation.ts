import {
  CATALOGUE,
  COMPONENT_NAMES,
  isPart,
  PART_LIBRARIES,
  PART_NAMES,
} from '../catalogue/index.js';
import type { PartName } from '../catalogue/index.js';
import type { FoundVia, Toolkit } from '../types.js';
import { majorOf } from '../version.js';
import { extraUnder } from './extras.js';
import { libraryInWords } from './layout.js';
import { companionsOf, locateUnder } from './locate.js';
import { places } from './places.js';
import { wheelRecords } from './python.js';
import { Search } from './search.js';
import { libraryVersion, toolkitVersion } from './versions.js';
import { wrongTarget } from './wrong-target.js';

/** Where a part is. */
export interface Location {
  readonly path: string;
  readonly version: string;
  readonly dependencies: readonly string[];
  readonly foundVia: FoundVia;
}

type Root = Omit<Toolkit, 'components'>;

/** A toolkit, with the parts that have been looked for. Plain data, so that workers can inherit it. */
export interface Installation extends Root {
  /** It belongs to a Python that nobody has activated. */
  readonly isInactive?: boolean;
  /** Why it does not suit this kind of Arm machine, if that is so. */
  readonly wrongTarget?: string | undefined;
  /** Filled in by `partOf`. Those in `DECIDING` have always been looked for. */
  readonly locations: { [Name in PartName]?: Location | undefined };
}

/** The parts by which toolkits are ranked. */
const DECIDING: readonly PartName[] = ['nvrtc', 'nvJitLink', 'headers:cudart'];

function locatePart(search: Search, at: Root, name: PartName): Location | undefined {
  const component = CATALOGUE[name];
  const hit = locateUnder(search, at.root, component, at.major);
  if (hit === undefined) return undefined;
  const dependencies = companionsOf(search, component, hit, at.version);
  if (component.companion !== undefined && dependencies.length === 0) {
    const [library, companion] = [component, component.companion].map(libraryInWords);
    search.note(at.root, `${library} lacks the ${companion} of ${at.version}`);
  }
  // The number in NVVM's name, or cuFile's, is not CUDA's.
  const exact =
    component.abi &&
    libraryVersion(hit.path, wheelRecords(search, at.root, component.product), at.major);
  return {
    path: hit.path,
    version: exact ?? at.version,
    dependencies,
    foundVia: at.foundVia,
  };
}

/** Where a toolkit has a part. That is looked for once, when it is first asked. */
export function partOf(
  search: Search,
  toolkit: Installation,
  name: PartName,
): Location | undefined {
  const { locations } = toolkit;
  if (!(name in locations)) locations[name] = locatePart(search, toolkit, name);
  return locations[name];
}

/** The toolkit at a real path, if there is one. */
export function inspectRoot(
  search: Search,
  root: string,
  foundVia: FoundVia,
): Installation | undefined {
  const version = toolkitVersion(search, root);
  if (version === undefined) return undefined;
  const toolkit = { root, version, major: majorOf(version), foundVia, locations: {} };
  for (const name of DECIDING) partOf(search, toolkit, name);
  for (const name of PART_NAMES) {
    const first = partOf(search, toolkit, name);
    if (first) return { ...toolkit, wrongTarget: wrongTarget(search, root, first.path) };
  }
  return undefined;
}

/** Every toolkit, in search order, once each. Lazy, so that a caller can stop early. */
export function* findInstallations(search: Search): Generator<Installation, undefined> {
  for (const [foundVia, look, isInactive = false] of places()) {
    for (const folder of new Set(look(search, PART_LIBRARIES))) {
      const root = search.resolve(folder);
      if (root === undefined) {
        search.note(folder, `not there (${foundVia})`);
      } else if (!search.roots.has(root)) {
        search.roots.add(root);
        const installation = inspectRoot(search, root, foundVia);
        search.note(root, `${summary(installation)} (${foundVia})`);
        if (installation?.wrongTarget)
          search.passOver('other-target', root, installation.wrongTarget);
        if (installation !== undefined) yield { ...installation, isInactive };
      }
    }
  }
}

function summary(installation: Installation | undefined): string {
  if (installation === undefined) return 'no toolkit whose version can be read';
  return `CUDA ${installation.version}${installation.locations.nvrtc ? '' : ' without NVRTC'}`;
}

export function toToolkit(installation: Installation, search: Search): Toolkit {
  const { root, version, major, foundVia } = installation;
  const components = COMPONENT_NAMES.filter((name) =>
    isPart(name)
      ? partOf(search, installation, name)
      : extraUnder(search, root, CATALOGUE[name], major),
  );
  return { root, version, major, foundVia, components };
}
