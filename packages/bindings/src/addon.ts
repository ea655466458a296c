import { type Major, requestedMajor } from '@cuda-ts/pathfinder';
import { addonCure, addonFile } from './addon-file.js';
import { hostPlatform } from './addon-platforms.js';
import type { Addon } from './addon-types.js';
import { LoadError } from './errors.js';

const loaded = new Map<Major, Addon>();

export function loadAddon(major: Major): Addon {
  const addon = loaded.get(major) ?? load(major);
  loaded.set(major, addon);
  return addon;
}

const oldestBun = '1.4.5';

/** Bun 1.3 gives an addon a stale address for a small typed array, so results would be lost. */
function refuseOldBun(): void {
  const { bun } = process.versions;
  if (bun === undefined || bun.localeCompare(oldestBun, 'en', { numeric: true }) >= 0) return;
  const message = `cuda-ts needs Bun ${oldestBun} or newer, and this is ${bun}. Run: bun upgrade`;
  throw new LoadError('ERR_UNSUPPORTED_RUNTIME', message);
}

/** Not through require's cache: a test runner's second copy of this module needs its own state. */
function load(major: Major): Addon {
  refuseOldBun();
  try {
    const module = { exports: {} };
    process.dlopen(module, addonFile(major));
    return module.exports as Addon;
  } catch (cause) {
    const { advice, command } = addonCure();
    const why = (cause as Error).message.trim();
    throw new LoadError(
      'ERR_CUDA_ADDON_LOAD',
      `The CUDA ${major} addon for ${hostPlatform} could not be loaded: ${why}\n` +
        (command ? `${advice}:\n  ${command}` : advice),
      { cause },
    );
  }
}

let anyLoaded: Addon | undefined;

/** For the services that are the same in both addons, and open no library. */
export function anyAddon(): Addon {
  return (anyLoaded ??= [...loaded.values()][0] ?? loadAddon(requestedMajor() ?? 13));
}
