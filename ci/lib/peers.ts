// Changesets answers a minor of a peer dependency with a major, which below 1.0 would make 1.0.0.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Manifest, Package } from './packages.js';
import { isBreaking, seriesNumber } from './series.js';

function edit(repository: string, { folder }: Package, change: (manifest: Manifest) => void): void {
  const file = join(repository, folder, 'package.json');
  const manifest = JSON.parse(readFileSync(file, 'utf8')) as Manifest;
  change(manifest);
  writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`);
}

/** During `work` the peers are ordinary dependencies. They keep the ranges that it gives them. */
export function withPeersAsDependencies(
  repository: string,
  packages: Package[],
  work: () => void,
): void {
  const dependents = packages.filter(({ peerDependencies }) => peerDependencies);
  for (const each of dependents) {
    const dependencies = { ...each.dependencies, ...each.peerDependencies };
    edit(repository, each, (it) => Object.assign(it, { dependencies, peerDependencies: {} }));
  }
  work();
  for (const each of dependents) {
    edit(repository, each, (manifest) => {
      const ranges = manifest.dependencies ?? {};
      for (const kind of ['dependencies', 'peerDependencies'] as const) {
        const old = each[kind];
        manifest[kind] =
          old && Object.fromEntries(Object.entries(ranges).filter(([name]) => name in old));
      }
    });
  }
}

/**
 * A changeset for a package whose peer has had a breaking release while it has not. Its users must
 * then upgrade the peer too, so their ranges must leave the new version out.
 */
export function missingChangeset(before: Package[], after: Package[]): string | undefined {
  const hasBroken = ({ name, version }: Package): boolean =>
    before.some((old) => old.name === name && isBreaking(old.version, version));
  for (const each of after) {
    const peer = after.find((other) => each.peerDependencies?.[other.name] && hasBroken(other));
    if (!peer || hasBroken(each)) continue;
    const bump = each.version.startsWith('0.') ? 'minor' : 'major';
    const summary = `Moves to \`${peer.name}\` ${seriesNumber(peer.version)}. Upgrade both together.`;
    return `---\n'${each.name}': ${bump}\n---\n\n${summary}\n`;
  }
  return undefined;
}
