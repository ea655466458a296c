import { CATALOGUE, type Compatibility, type ComponentName } from './catalogue.js';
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

/** The versions of a component that suit a toolkit, in words. */
export function wantedVersion(name: ComponentName, toolkit: Installation): string {
  return RULES[CATALOGUE[name].compatibility].wanted(toolkit.version);
}

/** A component that suits the toolkit: its own, or else the first among the others. */
export function compatibleLocation(
  name: ComponentName,
  toolkit: Installation,
  others: Iterable<Installation> = [],
): Location | undefined {
  const { accepts } = RULES[CATALOGUE[name].compatibility];
  const suits = (location: Location | undefined): boolean =>
    location !== undefined && accepts(releaseOf(location.version), toolkit.version);
  if (suits(toolkit.locations[name])) return toolkit.locations[name];
  for (const { locations } of others) if (suits(locations[name])) return locations[name];
  return undefined;
}
