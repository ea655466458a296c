import type { Compatibility } from './catalogue/component.js';
import { CATALOGUE, type PartName } from './catalogue/index.js';
import type { Installation, Location } from './search/installation.js';
import { compareVersions, majorOf, releaseOf } from './version.js';

interface Rule {
  readonly accepts: (release: string, toolkit: string) => boolean;
  readonly wanted: (toolkit: string) => string;
}

const RULES: Readonly<Record<Compatibility, Rule>> = {
  'same-major': {
    accepts: (release, toolkit) => majorOf(release) === majorOf(toolkit),
    wanted: (toolkit) => `${majorOf(toolkit)}.x`,
  },
  'not-older': {
    accepts: (release, toolkit) =>
      majorOf(release) === majorOf(toolkit) && compareVersions(release, toolkit) >= 0,
    wanted: (toolkit) => `${toolkit} or a later ${majorOf(toolkit)}.x`,
  },
  'same-release': {
    accepts: (release, toolkit) => release === toolkit,
    wanted: (toolkit) => toolkit,
  },
};

const ruleOf = (name: PartName): Rule => RULES[CATALOGUE[name].compatibility ?? 'same-release'];

/** The versions of a component that suit a toolkit, in words. */
export function wantedVersion(name: PartName, toolkit: Installation): string {
  return ruleOf(name).wanted(toolkit.version);
}

/** A component that suits the toolkit: its own, or else the first among the others. */
export function compatibleLocation(
  name: PartName,
  toolkit: Installation,
  others: Iterable<Installation> = [],
): Location | undefined {
  const { accepts } = ruleOf(name);
  const suits = (location: Location | undefined): boolean =>
    location !== undefined && accepts(releaseOf(location.version), toolkit.version);
  if (suits(toolkit.locations[name])) return toolkit.locations[name];
  for (const { locations } of others) if (suits(locations[name])) return locations[name];
  return undefined;
}
