import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { TaskFailure } from '../scripts/lib/failure.js';
import { Git } from './lib/git.js';
import { parseOptions } from './lib/options.js';
import {
  dependenciesAmong,
  type Manifest,
  type Package,
  publicPackages,
  tagOf,
} from './lib/packages.js';
import { outputOf } from './lib/programs.js';
import { npmRegistry, type Registry } from './lib/registry.js';
import { checkVersioned, mainBranch, packagesOfBranch } from './lib/releasable.js';
import { compareVersions, isPrerelease, seriesNumber } from './lib/series.js';

const usage = `Usage: npm run release:publish -- [--branch <name>] [--dry-run]

Publishes the tarballs of "npm run pack" whose versions the registry lacks, dependencies first.
All are checked before any is sent, and after a failure it can be run again.

  --branch <name>  The branch that is released, if it is not the current one
  --dry-run        Checks and lists them, and sends nothing`;

export interface Publication {
  package: Package;
  distTag: string;
}

function distTagOf(version: string, published: string[], branch: string): string {
  if (isPrerelease(version)) return 'next';
  const isNewest = published.every(
    (other) => isPrerelease(other) || compareVersions(other, version) < 0,
  );
  return branch === mainBranch && isNewest ? 'latest' : `release-${seriesNumber(version)}`;
}

/** What a branch has that the registry lacks, in the order of publishing. */
export function unpublished(repository: string, branch: string, registry: Registry): Publication[] {
  return packagesOfBranch(repository, branch).flatMap((each) => {
    const published = registry.versionsOf(each.name);
    if (published.includes(each.version)) return [];
    return [{ package: each, distTag: distTagOf(each.version, published, branch) }];
  });
}

function tarballOf(repository: string, { shortName, version }: Package): string {
  return resolve(repository, `tarballs/cuda-ts-${shortName}-${version}.tgz`);
}

function checkTarball(repository: string, release: Package): void {
  const tarball = tarballOf(repository, release);
  if (!existsSync(tarball)) throw new TaskFailure(`There is no ${tarball}. Run "npm run pack".`);
  const manifest = outputOf('tar', ['-xzOf', tarball, 'package/package.json'], repository);
  const holds = tagOf(JSON.parse(manifest) as Manifest);
  if (holds !== tagOf(release)) {
    throw new TaskFailure(`${tarball} holds ${holds}. Run "npm run pack".`);
  }
}

function checkTag(git: Git, release: Package): void {
  const tag = tagOf(release);
  const tagged = git.resolve(`refs/tags/${tag}`);
  if (!tagged) throw new TaskFailure(`There is no tag ${tag}. Run "npm run release:tag".`);
  if (git.changedFiles(tagged, 'HEAD', '--', release.folder).length > 0) {
    throw new TaskFailure(
      `${release.folder} has changed since ${tag}. Publish from that tag, or add a changeset.`,
    );
  }
}

/** Returns what was published, or would be. */
export function publishPackages(
  repository: string,
  branch: string,
  registry: Registry,
  dryRun = false,
): Publication[] {
  checkVersioned(repository);
  const publications = unpublished(repository, branch, registry);
  const releases = publications.map((each) => each.package);
  const others = publicPackages(repository).filter(
    (each) => !releases.some(({ name }) => name === each.name),
  );
  for (const release of releases) {
    checkTag(new Git(repository), release);
    checkTarball(repository, release);
    for (const needed of dependenciesAmong(others, release)) {
      if (registry.versionsOf(needed.name).includes(needed.version)) continue;
      throw new TaskFailure(`${tagOf(release)} needs ${tagOf(needed)}, which is not published.`);
    }
  }
  if (dryRun) return publications;
  for (const each of publications) {
    registry.publish(tarballOf(repository, each.package), each.distTag);
  }
  return publications;
}

export function run(args: string[]): void {
  const parsed = parseOptions(usage, {
    args,
    options: { branch: { type: 'string' }, 'dry-run': { type: 'boolean' } },
  });
  if (!parsed) return;
  const repository = process.cwd();
  const { branch = new Git(repository).currentBranch(), 'dry-run': dryRun } = parsed.values;
  const verb = dryRun ? 'Would publish' : 'Published';
  const lines = publishPackages(repository, branch, npmRegistry(repository), dryRun).map(
    (each) => `${verb} ${tagOf(each.package)} as ${each.distTag}.`,
  );
  console.log(lines.join('\n') || 'There is nothing to publish.');
}
