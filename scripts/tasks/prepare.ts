// npm runs this when it installs from a git URL. It makes the root the package `cuda-ts`.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { changelogOf } from '../../ci/lib/changesets.js';
import { publicPackages } from '../../ci/lib/packages.js';
import { entryPoints } from '../lib/api-report/entry-points.js';
import { build } from '../lib/build.js';
import { root } from '../lib/commands.js';

/** The packages are bundled inside, out of a program's reach. The files of `entry/` hand them on. */
export async function run(): Promise<void> {
  await build();
  const changelogs = publicPackages(root).map((each) => changelogOf(root, each));
  writeFileSync(join(root, 'CHANGELOG.md'), changelogs.join('\n'));
  const folder = join(root, 'entry');
  rmSync(folder, { recursive: true, force: true });
  for (const { specifier } of publicPackages(root).flatMap((each) => entryPoints(root, each))) {
    const file = join(folder, specifier.replace(/^@cuda-ts\/(core\/)?/, ''));
    mkdirSync(dirname(file), { recursive: true });
    for (const extension of ['.js', '.d.ts']) {
      writeFileSync(file + extension, `export * from '${specifier}';\n`);
    }
  }
}
