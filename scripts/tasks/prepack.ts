// npm runs this in a package's folder before it packs or publishes it.
import { copyFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from '../lib/build.js';
import { root } from '../lib/commands.js';
import { TaskFailure } from '../lib/failure.js';

export async function run(): Promise<void> {
  if (process.arch !== 'x64') throw new TaskFailure('The packages are packed on Linux x64 only.');
  await build({ isPortable: true });
  const manifest = process.env.npm_package_json;
  if (manifest) copyFileSync(join(root, 'LICENSE'), join(dirname(manifest), 'LICENSE'));
}
