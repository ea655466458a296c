import { condaProgram, nodeProgram, toolkit } from '../lib/installs.js';
import { matrix } from '../lib/matrix.js';
import { vitest } from '../lib/vitest.js';
import { run as pack } from './pack.js';

/** What the tests in `test/install` get in CUDA_TS_TEST_PLATFORMS: paths, by version or name. */
export interface Platforms {
  toolkits: Record<string, string>;
  nodes: Record<string, string>;
  bun: string;
  deno: string;
}

/** Packs the packages, installs them outside the checkout in each way, and runs them. */
export async function run(args: string[]): Promise<void> {
  pack();
  const platforms: Platforms = {
    toolkits: {},
    nodes: {},
    bun: await condaProgram('bun', 1),
    deno: await condaProgram('deno', 2),
  };
  for (const version of matrix.toolkit) platforms.toolkits[version] = (await toolkit(version)).root;
  for (const major of matrix.node) platforms.nodes[major] = await nodeProgram(major);
  vitest(['--config', 'test/install/vitest.config.ts', ...args], {
    CUDA_TS_TEST_PLATFORMS: JSON.stringify(platforms),
  });
}
