// Releases of the real packages, with the real settings and lockfile, in scratch clones.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { npm, projectFiles } from '../../scripts/lib/commands.js';
import { printed, root, thrownBy } from '../../test/support.js';
import { changeIn, isChangeset, pendingChangesets } from '../lib/changesets.js';
import { publicPackages, tagOf } from '../lib/packages.js';
import { outputOfTool } from '../lib/programs.js';
import { tagPackages } from '../tag.js';
import { versionPackages } from '../version.js';
import { changeset, type Files, Scratch, useBareEnvironment } from './support.js';

useBareEnvironment();

const paths = projectFiles(
  '.changeset',
  '.npmrc',
  '.prettier*',
  'package-lock.json',
  '*package.json',
  'packages/*/CHANGELOG.md',
  'packages/*/README.md',
);
const project = Object.fromEntries(
  paths.map((path) => [path, readFileSync(join(root, path), 'utf8')]),
);

/** The project with no pending changeset and every package at one version, whatever today's are. */
function projectAt(version: string): Files {
  const files = Object.fromEntries(Object.entries(project).filter(([path]) => !isChangeset(path)));
  const lockfile = JSON.parse(files['package-lock.json']);
  for (const { folder } of publicPackages(root)) {
    const manifest = JSON.parse(files[`${folder}/package.json`]);
    for (const each of [manifest, lockfile.packages[folder]]) {
      each.version = version;
      for (const ranges of [each.dependencies, each.peerDependencies]) {
        for (const name of Object.keys(ranges ?? {})) {
          if (name.startsWith('@cuda-ts/')) ranges[name] = `^${version}`;
        }
      }
    }
    files[`${folder}/package.json`] = `${JSON.stringify(manifest, null, 2)}\n`;
    files[`${folder}/CHANGELOG.md`] = `# ${manifest.name}\n\n## ${version}\n\nEarlier.\n`;
  }
  return { ...files, 'package-lock.json': `${JSON.stringify(lockfile, null, 2)}\n` };
}

/** A shallow clone, one changeset after a release of 0.1.0. */
function afterRelease(bumps: Record<string, string>, laterTags: string[] = []) {
  const origin = Scratch.with(projectAt('0.1.0'));
  for (const each of publicPackages(origin.folder)) origin.git('tag', tagOf(each));
  origin.commit('Mend it', { '.changeset/mend.md': changeset(bumps, 'Mends *it*.') });
  const clone = origin.shallowClone();
  for (const tag of laterTags) clone.git('tag', tag);
  return { origin, clone };
}

const changedIn = (clone: Scratch) => clone.git('diff', '--name-only', 'HEAD').split('\n');

function expectLockfileInStep(clone: Scratch) {
  const ours = (text: string) =>
    publicPackages(clone.folder).map(({ folder }) => JSON.parse(text).packages[folder]);
  const written = clone.read('package-lock.json');
  expect(written).not.toMatch(/"resolved": "\w+:/);
  const flags = ['--package-lock-only', '--offline', '--ignore-scripts', '--no-audit'];
  execFileSync(...npm('install', ...flags), { cwd: clone.folder, stdio: 'pipe' });
  expect(ours(written)).toEqual(ours(clone.read('package-lock.json')));
  clone.write({ 'package-lock.json': written });
}

test('the pending changesets give a release, and the next is of one package', async () => {
  const origin = Scratch.with(project);
  const before = publicPackages(origin.folder);
  const pending = pendingChangesets(origin.folder).map((path) => origin.read(path));
  const clone = origin.shallowClone();
  const words = (text: string) => text.match(/[a-z\d]+/gi)?.join(' ') ?? '';

  expect(await clone.task('version')).toMatchObject({ status: 0, stderr: '' });
  expect(pendingChangesets(clone.folder)).toEqual([]);
  const after = publicPackages(clone.folder);
  for (const [i, { name, version, folder }] of after.entries()) {
    const changes = pending.flatMap((text) => changeIn(text, name) ?? []);
    for (const { summary } of changes.filter(({ bump }) => bump !== 'none')) {
      expect(version).not.toBe(before[i].version);
      const newest = clone.read(`${folder}/CHANGELOG.md`).split(/^## /m)[1];
      expect(newest.split('\n')[0]).toBe(version);
      expect(words(newest)).toContain(words(summary));
    }
  }
  expectLockfileInStep(clone);
  outputOfTool('prettier', ['--check', '.'], clone.folder);

  clone.commit('Version packages');
  const tags = after.map(tagOf);
  expect(await clone.task('tag', '--branch=main', '--push')).toEqual(printed(tags.join('\n')));
  expect(origin.git('tag').split('\n')).toEqual(tags.toSorted());

  clone.commit('Mend it', { '.changeset/mend.md': changeset({ core: 'patch' }, 'Mends it.') });
  const released = versionPackages(clone.folder);
  expect(released.map(({ name }) => name)).toEqual(['@cuda-ts/core']);
  expect(changedIn(clone)).toEqual([
    '.changeset/mend.md',
    'package-lock.json',
    'packages/core/CHANGELOG.md',
    'packages/core/package.json',
  ]);
  const commit = clone.commit('Version packages');
  expect(tagPackages(clone.folder, 'main')).toEqual(released.map(tagOf));
  expect(clone.git('tag', '--points-at', commit)).toBe(tagOf(released[0]));
}, 180_000);

test('a patch of pathfinder is within the ranges of its dependents, and leaves them alone', () => {
  const { origin, clone } = afterRelease({ pathfinder: 'patch' });
  expect(versionPackages(clone.folder).map(tagOf)).toEqual(['@cuda-ts/pathfinder@0.1.1']);
  expect(changedIn(clone)).toEqual([
    '.changeset/mend.md',
    'package-lock.json',
    'packages/pathfinder/CHANGELOG.md',
    'packages/pathfinder/package.json',
  ]);
  expect(clone.git('diff', '--numstat', 'package-lock.json')).toMatch(/^1\t1\t/);
  expect(clone.read('packages/pathfinder/CHANGELOG.md')).toBe(
    '# @cuda-ts/pathfinder\n\n## 0.1.1\n\n### Patch Changes\n\n- Mends _it_.\n\n## 0.1.0\n\nEarlier.\n',
  );

  // The clone has no tags, yet those of the other packages are not made again.
  const commit = clone.commit('Version packages');
  expect(tagPackages(clone.folder, 'main')).toEqual(['@cuda-ts/pathfinder@0.1.1']);
  expect(tagPackages(clone.folder, 'main')).toEqual([]);
  clone.git('push', 'origin', '--tags');
  expect(origin.git('tag', '--points-at', commit)).toBe('@cuda-ts/pathfinder@0.1.1');
});

test('a minor of bindings gives core, math and nccl a patch and a new range, and leaves pathfinder alone', () => {
  const { clone } = afterRelease({ bindings: 'minor' });
  const [bindings, core, ...others] = versionPackages(clone.folder);
  expect([tagOf(bindings), tagOf(core), others.map(tagOf)]).toEqual([
    '@cuda-ts/bindings@0.2.0',
    '@cuda-ts/core@0.1.1',
    ['@cuda-ts/math@0.1.1', '@cuda-ts/nccl@0.1.1'],
  ]);
  expect(core.dependencies).toMatchObject({
    '@cuda-ts/bindings': '^0.2.0',
    '@cuda-ts/pathfinder': '^0.1.0',
  });
  expect(clone.read('packages/core/CHANGELOG.md')).toContain('Requires `@cuda-ts/bindings` 0.2.0.');
  expect(changedIn(clone).filter((path) => /pathfinder|examples|bench/.test(path))).toEqual([]);
  expectLockfileInStep(clone);
});

test.for([
  ['0.1.0', { core: 'minor' }, '0.2.0', '^0.2.0'],
  ['0.1.0', { core: 'minor', kernel: 'patch' }, '0.2.0', '^0.2.0'],
  ['0.1.0', { core: 'minor', kernel: 'minor' }, '0.2.0', '^0.2.0'],
  ['0.1.0', { core: 'patch', kernel: 'patch' }, '0.1.1', '^0.1.1'],
  ['1.0.0', { core: 'minor' }, '1.0.0', '^1.0.0'],
  ['1.0.0', { core: 'major' }, '2.0.0', '^2.0.0'],
] as const)(
  'at %s, %o makes kernel %s, whose peer is core %s',
  ([start, bumps, version, range]) => {
    const scratch = Scratch.with({
      ...projectAt(start),
      '.changeset/mend.md': changeset(bumps, 'Mends it.'),
    });
    const manifest = () => scratch.read('packages/kernel/package.json');
    const expected = manifest()
      .replace(`"version": "${start}"`, `"version": "${version}"`)
      .replace(`"@cuda-ts/core": "^${start}"`, `"@cuda-ts/core": "${range}"`);
    versionPackages(scratch.folder);
    expect(manifest()).toBe(expected);
    expect(scratch.read('packages/kernel/CHANGELOG.md').match(/^## .*/gm)).toEqual(
      [...new Set([version, start])].map((each) => `## ${each}`),
    );
    expect(pendingChangesets(scratch.folder)).toEqual([]);
    expectLockfileInStep(scratch);
  },
);

test('a maintenance branch versions and tags its own package, with the remote out of reach', () => {
  const { clone } = afterRelease({ core: 'patch' });
  clone.git('remote', 'remove', 'origin');
  clone.git('switch', '--create', 'release/core-0.1');
  expect(versionPackages(clone.folder).map(tagOf)).toEqual(['@cuda-ts/core@0.1.1']);
  clone.commit('Version packages');
  tagPackages(clone.folder, 'release/core-0.1');
  expect(clone.git('tag')).toBe('@cuda-ts/core@0.1.1');
});

test.for([
  [{ core: 'minor' }, 'release/core-0.1', 'would make @cuda-ts/core@0.2.0'],
  [{ bindings: 'patch' }, 'release/core-0.1', 'releases only patches of @cuda-ts/core'],
  [{ core: 'patch' }, 'main', '@cuda-ts/core@0.1.1 has been released from another branch'],
  [{ kore: 'patch' }, 'main', '@cuda-ts/kore'],
] as const)('%o on %s is refused, and nothing changes', ([bumps, branch, message]) => {
  const { clone } = afterRelease(bumps, ['@cuda-ts/core@0.1.1']);
  expect(thrownBy(() => versionPackages(clone.folder, branch)).message).toContain(message);
  expect(clone.git('status', '--short')).toBe('');
});

test('nothing is tagged before it is versioned and committed, or on another branch', () => {
  const { clone } = afterRelease({ core: 'patch' });
  const refusal = (branch: string) => thrownBy(() => tagPackages(clone.folder, branch)).message;
  expect(refusal('main')).toContain('npm run release:version');
  clone.write({ '.changeset/mend.md': null });
  expect(refusal('main')).toContain('Commit these changes first');
  expect(refusal('feature')).toContain('Releases come from main or a maintenance branch');
  expect(refusal('release/core-0.2')).toContain('cannot release @cuda-ts/core@0.1.0');
  expect(clone.git('tag')).toBe('');
});

test('a tag that git refuses is an error', () => {
  const scratch = Scratch.with(projectAt('0.1.0'));
  scratch.git('tag', '@cuda-ts');
  expect(thrownBy(() => tagPackages(scratch.folder, 'main')).message).toContain('Git made no tag');
});
