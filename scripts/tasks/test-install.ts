import { releases } from '../../packages/bindings/api/index.js';
import { headerFolders, nodeProgram, npmProgram, toolkit } from '../lib/installs.js';
import { matrix } from '../lib/matrix.js';
import { portableToolchain } from '../lib/portable.js';
import { system } from '../lib/system.js';
import { vitest } from '../lib/vitest.js';
import { run as pack } from './pack.js';

/** What the tests in `test/install` get in CUDA_TS_TEST_PLATFORMS: paths, by version or name. */
export interface Platforms {
  toolkits: Record<string, string>;
  /** By major, the folders of headers for the fake math libraries. */
  headers: Record<string, string[]>;
  nodes: Record<string, string>;
  buns: Record<string, string>;
  denos: Record<string, string>;
  /** The root folder of the oldest glibc that the addons serve, on Linux. */
  sysroot?: string;
}

function fromNpm(runtime: 'bun' | 'deno'): Record<string, string> {
  const [name, file] = system.runtimes[runtime];
  return Object.fromEntries(
    matrix[runtime].map((version) => [version, npmProgram(name, version, file)]),
  );
}

/** Packs the packages, installs them outside the checkout in each way, and runs them. */
export async function run(args: string[]): Promise<void> {
  await pack();
  const platforms: Platforms = {
    toolkits: {},
    headers: {},
    nodes: {},
    buns: fromNpm('bun'),
    denos: fromNpm('deno'),
    sysroot: (await portableToolchain())?.sysroot,
  };
  for (const version of matrix.toolkit) platforms.toolkits[version] = (await toolkit(version)).root;
  for (const [major, version] of Object.entries(system.isLinux ? releases : {}))
    platforms.headers[major] = await headerFolders(version);
  for (const major of matrix.node) platforms.nodes[major] = await nodeProgram(major);
  vitest(['--config', 'test/install/vitest.config.ts', ...args], {
    CUDA_TS_TEST_PLATFORMS: JSON.stringify(platforms),
  });
}
