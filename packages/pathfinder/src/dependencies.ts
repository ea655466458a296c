// The libraries that an extra needs, in the order to open them.
import { CATALOGUE } from './catalogue/index.js';
import type { ComponentName } from './catalogue/names.js';
import { noDependency } from './misses.js';
import { findExtra, type Extra, type Root } from './search/extras.js';
import type { Search } from './search/search.js';

/**
 * Each comes from beside the library that needs it, if it can: cuSPARSE, for one, calls functions
 * that only an nvJitLink of its own release or later has.
 */
export function dependenciesOf(
  search: Search,
  name: ComponentName,
  found: Extra,
  toolkit: readonly Root[],
): string[] {
  const paths: string[] = [];
  const seen = new Set<ComponentName>();
  const addNeedsOf = (dependent: ComponentName, at: Extra): void => {
    const { needs = [], uses = [] } = CATALOGUE[dependent];
    for (const each of [...needs, ...uses]) {
      if (seen.has(each)) continue;
      const dependency = findExtra(search, CATALOGUE[each], [at.major], [at, ...toolkit]);
      if (dependency === undefined) {
        if (needs.includes(each)) throw noDependency(search, dependent, at, each);
        continue;
      }
      seen.add(each);
      addNeedsOf(each, dependency);
      paths.push(...dependency.companions, dependency.path);
    }
  };
  addNeedsOf(name, found);
  return paths;
}
