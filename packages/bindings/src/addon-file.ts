// Where the addons lie, and what to do if they do not load.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, toNamespacedPath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { shell } from '@cuda-ts/pathfinder';
import { addonPackageName, addonPlatforms, hostPlatform, onLinux } from './addon-platforms.js';

interface Manifest {
  version: string;
  /** Only the registry's copy of this package has these. Any other holds its addons itself. */
  optionalDependencies?: Record<string, string>;
}

const ownPath = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

function manifestIn(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;
}

function packageFolder(platform: string): string | undefined {
  const require = createRequire(import.meta.url);
  try {
    return dirname(require.resolve(`${addonPackageName(platform)}/package.json`));
  } catch {
    return undefined;
  }
}

/** Addons that were built for this copy of the package come before the platform's package. */
export function addonFile(major: number): string {
  const name = `cuda${major}.node`;
  const built = ownPath(`prebuilds/${hostPlatform}/${name}`);
  return toNamespacedPath(existsSync(built) ? built : join(installedFolder(), name));
}

function installedFolder(): string {
  const folder = packageFolder(hostPlatform);
  if (folder === undefined) throw new Error(whyMissing());
  const [found, wanted] = [folder, ownPath('')].map((each) => manifestIn(each).version);
  if (found === wanted) return folder;
  throw new Error(`${folder} has version ${found}, and @cuda-ts/bindings has ${wanted}.`);
}

function isFromRegistry(): boolean {
  return manifestIn(ownPath('')).optionalDependencies !== undefined;
}

/** The other platforms whose addons are here. */
function otherPlatforms(): string[] {
  const built = existsSync(ownPath('prebuilds')) ? readdirSync(ownPath('prebuilds')) : [];
  const installed = addonPlatforms.filter((each) => packageFolder(each) !== undefined);
  return [...new Set([...built, ...installed])].filter((each) => each !== hostPlatform);
}

function whyMissing(): string {
  if (!addonPlatforms.includes(hostPlatform)) {
    return `There are addons only for ${addonPlatforms.join(', ')}.`;
  }
  const others = otherPlatforms().join(' and ');
  if (!isFromRegistry()) {
    return others ? `This copy of @cuda-ts/bindings was built for ${others}.` : 'It is not built.';
  }
  const why = others
    ? `node_modules was installed for ${others}`
    : 'the install left out optional packages, as with --omit=optional, or the lockfile lacks it';
  return `${addonPackageName(hostPlatform)} is not installed: ${why}.`;
}

function usesMusl(): boolean {
  const maps = '/proc/self/maps';
  return existsSync(maps) && readFileSync(maps, 'utf8').includes('/ld-musl-');
}

/** Whether installing again would bring addons that this copy lacks. */
function lacksItsPackage(): boolean {
  if (!addonPlatforms.includes(hostPlatform) || !isFromRegistry()) return false;
  if (existsSync(ownPath(`prebuilds/${hostPlatform}`))) return false;
  const folder = packageFolder(hostPlatform);
  return folder === undefined || manifestIn(folder).version !== manifestIn(ownPath('')).version;
}

/** What to do about an addon that does not load. `command` does it, where one can. */
export function addonCure(): { advice: string; command?: string } {
  if (hostPlatform !== 'win32-x64' && !onLinux) {
    return { advice: 'Use Linux, or Windows with a Node for x64.' };
  }
  if (usesMusl()) {
    return {
      advice:
        "This system has musl, as Alpine does, and NVIDIA's libraries need glibc. " +
        'Use a system or an image with glibc, such as Debian or Ubuntu.',
    };
  }
  if (lacksItsPackage()) {
    return {
      advice:
        'Install again on this machine, with optional packages. If that does not bring it, ' +
        'delete the lockfile and node_modules first',
      command: 'npm install --include=optional',
    };
  }
  return {
    advice: 'Build it from source, with g++ and CMake installed',
    // By its path, so that it works from any folder and under any package manager.
    command: `node ${shell().word(ownPath('dist/build-addons.js'))}`,
  };
}
