import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execute, root } from '../lib/commands.js';

const tarballFolder = join(root, 'tarballs');

/** Writes the packages to `tarballs/`. Each one's `prepack` script builds it. */
export function run(): void {
  rmSync(tarballFolder, { recursive: true, force: true });
  mkdirSync(tarballFolder);
  const options = ['--workspace=packages', '--pack-destination=tarballs', '--loglevel=warn'];
  execute('npm', ['pack', ...options, '--ignore-scripts=false'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  for (const name of readdirSync(tarballFolder)) console.log(`Wrote tarballs/${name}`);
}
