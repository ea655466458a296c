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

export interface Change {
  bump: string;
  summary: string;
}

/** What a changeset says about one package, if it names it. */
export function changeIn(changeset: string, name: string): Change | undefined {
  const [, head = '', summary = ''] = /^\s*---\r?\n(.*?)^---[ \t]*$(.*)/ms.exec(changeset) ?? [];
  for (const line of head.split('\n')) {
    const [key, bump] = line.split(':').map((part) => part.replaceAll(/["'\s]/g, ''));
    if (key === name && bump) return { bump, summary: summary.trim() };
  }
  return undefined;
}

export function patchChangeset(name: string, summary: string): string {
  return `---\n'${name}': patch\n---\n\n${summary}\n`;
}
