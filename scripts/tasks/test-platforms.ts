// Runs the tests that need no GPU as Windows x64, under Wine, and as Linux on Arm, under qemu.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { releases } from '../../packages/bindings/api/index.js';
import { bindingsFolder, buildAddons } from '../lib/addons.js';
import { prepare } from '../lib/build.js';
import { standInToolkit, withCompilers } from '../lib/emulated/compilers.js';
import type { Emulator } from '../lib/emulated/emulator.js';
import { qemu } from '../lib/emulated/qemu.js';
import { wine } from '../lib/emulated/wine.js';
import { TaskFailure } from '../lib/failure.js';
import { headerFolders, toolkit } from '../lib/installs.js';
import { requirePlatform } from '../lib/system.js';
import type { TestedToolkit } from '../lib/vitest.js';

const release = releases[13];

function requirePrograms(emulators: readonly Emulator[]): void {
  requirePlatform('npm run test:platforms', 'linux-x64');
  const missing = emulators
    .flatMap(({ programs }) => Object.entries(programs))
    .filter(([program]) => spawnSync(program, ['--version']).error);
  if (missing.length === 0) return;
  throw new TaskFailure(
    `These tests need ${missing.map(([program]) => program).join(', ')}. Install with:\n` +
      `  sudo apt-get install ${missing.map(([, from]) => from).join(' ')}`,
  );
}

function crossBuildAddons({ platform, arch }: Emulator): void {
  const toolchain = join(bindingsFolder, 'toolchains', `${platform}.cmake`);
  buildAddons({ folder: platform, arch, settings: [`-DCMAKE_TOOLCHAIN_FILE=${toolchain}`] });
}

/** Takes the names of platforms, by default both, and gives all other arguments to vitest. */
export async function run(args: string[]): Promise<void> {
  const all = [wine, qemu];
  const named = all.filter(({ platform }) => args.includes(platform));
  const emulators = named.length > 0 ? named : all;
  const forVitest = args.filter((arg) => !named.some(({ platform }) => platform === arg));
  requirePrograms(emulators);
  const { real, headers } = await prepare(async () => ({
    real: (await toolkit(release, ['nvcc'])).root,
    headers: await headerFolders(release),
  }));

  const failed: string[] = [];
  for (const emulator of emulators) {
    console.error(`Building for ${emulator.platform}, which takes minutes the first time…`);
    crossBuildAddons(emulator);
    const tested: TestedToolkit = {
      root: emulator.path(standInToolkit(emulator, real, release)),
      headers: headers.map((folder) => emulator.path(folder)),
      hasGpuTests: false,
    };
    const filters = forVitest.length > 0 ? forVitest : emulator.usualTests;
    const status = await withCompilers(real, release, (env) =>
      emulator.runNode(['node_modules/vitest/vitest.mjs', 'run', ...filters], {
        ...process.env,
        ...env,
        CUDA_TS_TEST_EMULATED: '1',
        CUDA_TS_TEST_TOOLKITS: JSON.stringify([tested]),
        NODE_EXTRA_CA_CERTS: undefined,
      }),
    );
    if (status !== 0) failed.push(emulator.platform);
  }
  if (failed.length > 0) throw new TaskFailure(`Tests failed on ${failed.join(' and ')}.`);
}
