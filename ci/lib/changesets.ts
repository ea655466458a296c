import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Package } from './packages.js';

export function isChangeset(path: string): boolean {
  return /^\.changeset\/(?!README\.md$)[^/]+\.md$/i.test(path);
}

/** The paths of the changesets that no version has taken in yet. */
export function pendingChangesets(repository: string): string[] {
  return readdirSync(join(repository, '.changeset'))
    .map((name) => `.changeset/${name}`)
    .filter(isChangeset);
}

interface Change {
  bump: string;
  summary: string;
}

/** What a changeset says about one package, if it names it. */
export function changeIn(text: string, name: string): Change | undefined {
  const [, head = '', summary = ''] = /^\s*---\r?\n(.*?)^---[ \t]*$(.*)/ms.exec(text) ?? [];
  for (const line of head.split('\n')) {
    const [key, bump] = line.split(':').map((part) => part.replaceAll(/["'\s]/g, ''));
    if (key === name && bump) return { bump, summary: summary.trim() };
  }
  return undefined;
}

/** A package's CHANGELOG.md, with the pending changesets on top, since any commit can be packed. */
export function changelogOf(repository: string, { name, folder }: Package): string {
  const read = (path: string): string => readFileSync(join(repository, path), 'utf8');
  const pending = pendingChangesets(repository)
    .flatMap((path) => changeIn(read(path), name) ?? [])
    .filter(({ bump }) => bump !== 'none')
    // Major, minor and patch are in the order of the alphabet.
    .toSorted((a, b) => a.bump.localeCompare(b.bump))
    .map(({ summary }) => summary);
  const file = `${folder}/CHANGELOG.md`;
  const released = existsSync(join(repository, file))
    ? [read(file).replace(/^# .*/, '').trim()]
    : [];
  const unreleased = pending.length > 0 ? ['## Unreleased', ...pending] : [];
  return `${[`# ${name}`, ...unreleased, ...released].join('\n\n')}\n`;
}
