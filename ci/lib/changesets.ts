import { readdirSync } from 'node:fs';
import { join } from 'node:path';

export function isChangeset(path: string): boolean {
  return /^\.changeset\/(?!README\.md$)[^/]+\.md$/i.test(path);
}

/** The paths of the changesets that no version has taken in yet. */
export function pendingChangesets(repository: string): string[] {
  return readdirSync(join(repository, '.changeset'))
    .map((name) => `.changeset/${name}`)
    .filter(isChangeset);
}
