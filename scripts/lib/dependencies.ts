import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './commands.js';

interface Manifest {
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

/** The installed folders of some packages and of all that they need, relative to the root. */
export function dependencyFolders(names: readonly string[]): string[] {
  const folders = new Set<string>();
  const visit = (name: string, parents: readonly string[]): void => {
    const folder = parents
      .map((parent) => join(parent, 'node_modules', name))
      .findLast((candidate) => existsSync(join(root, candidate)));
    // Optional packages for other platforms are not installed.
    if (folder === undefined || folders.has(folder)) return;
    folders.add(folder);
    const manifest = JSON.parse(
      readFileSync(join(root, folder, 'package.json'), 'utf8'),
    ) as Manifest;
    const visible = [...parents.filter((parent) => folder.startsWith(parent)), folder];
    for (const each of Object.keys({
      ...manifest.dependencies,
      ...manifest.optionalDependencies,
    })) {
      visit(each, visible);
    }
  };
  for (const name of names) visit(name, ['']);
  return [...folders].toSorted();
}
