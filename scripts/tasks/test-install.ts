import { releases } from '../../packages/bindings/api/index.js';
import { headerFolders, nodeProgram, npmProgram, toolkit } from '../lib/installs.js';
import { matrix } from '../lib/matrix.js';
import { portableSysroot } from '../lib/portable.js';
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
  /** The root folder of the oldest glibc that the addons serve. */
  sysroot: string;
}

function fromNpm(name: string, versions: readonly string[], file: string): Record<string, string> {
  return Object.fromEntries(versions.map((version) => [version, npmProgram(name, version, file)]));
}

/** Packs the packages, installs them outside the checkout in each way, and runs them. */
export async function run(args: string[]): Promise<void> {
  pack();
  const platforms: Platforms = {
    toolkits: {},
    headers: {},
    nodes: {},
    buns: fromNpm('@oven/bun-linux-x64', matrix.bun, 'bin/bun'),
    denos: fromNpm('@deno/linux-x64-glibc', matrix.deno, 'deno'),
    sysroot: await portableSysroot(),
  };
  for (const version of matrix.toolkit) platforms.toolkits[version] = (await toolkit(version)).root;
  for (const [major, version] of Object.entries(releases))
    platforms.headers[major] = await headerFolders(version);
  for (const major of matrix.node) platforms.nodes[major] = await nodeProgram(major);
  vitest(['--config', 'test/install/vitest.config.ts', ...args], {
    CUDA_TS_TEST_PLATFORMS: JSON.stringify(platforms),
  });
}
