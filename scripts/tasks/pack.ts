import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isBindings } from '../../ci/lib/addon-packages.js';
import { publicPackages, tarballName } from '../../ci/lib/packages.js';
import { addonPlatforms, hostPlatform } from '../../packages/bindings/src/addon-platforms.js';
import { prebuildsFolder } from '../lib/addons.js';
import { build } from '../lib/build.js';
import { root } from '../lib/commands.js';
import { requirePlatform } from '../lib/system.js';
import { packAddons, packBindingsForRegistry, packPackage } from '../lib/tarballs.js';

const byPath = join(root, 'tarballs');
const forRegistry = join(byPath, 'registry');

/** Writes the packages to `tarballs/`, and those that are published to `tarballs/registry/`. */
export async function run(): Promise<void> {
  requirePlatform('npm run pack', ...addonPlatforms);
  await build({ isPortable: true });
  rmSync(byPath, { recursive: true, force: true });
  mkdirSync(forRegistry, { recursive: true });
  for (const each of publicPackages(root)) {
    const name = tarballName(each);
    packPackage(each, byPath);
    if (isBindings(each)) {
      packBindingsForRegistry(each, forRegistry);
      packAddons(each, hostPlatform, join(prebuildsFolder, hostPlatform), forRegistry);
    } else {
      copyFileSync(join(byPath, name), join(forRegistry, name));
    }
    console.log(`Wrote tarballs/${name}`);
  }
  console.log(`These have the addons for ${hostPlatform}. tarballs/registry is for publishing.`);
}
