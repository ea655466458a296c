import { delimiter, dirname, join } from 'node:path';
import { releases } from '../../packages/bindings/api/index.js';
import { findDriver } from '../../packages/pathfinder/src/index.js';
import { prepare } from './build.js';
import { execute, root } from './commands.js';
import { headerFolders, nodeProgram, toolkit } from './installs.js';
import { matrix } from './matrix.js';
import { system } from './system.js';

/** One toolkit to test on, as vitest.config.ts gets it in CUDA_TS_TEST_TOOLKITS. */
export interface TestedToolkit {
  root: string;
  /** For a release that `api/` is read from, the folders with all its headers. */
  headers?: string[];
  /** Without a GPU, it only has to show that it loads and serves what it has. */
  isOlder?: boolean;
  /** Without a GPU, it gets only the tests of what its release changes. */
  isBrief?: boolean;
  /** True unless the matrix says otherwise. */
  hasGpuTests?: boolean;
}

export interface Platform {
  /** By default, the releases that the bindings are read from. */
  toolkits?: readonly string[];
  /** Whether to be brief on all of those but the last. */
  isBrief?: boolean;
  /** A major. By default, the Node that is running. */
  node?: string;
}

const boundReleases: readonly string[] = Object.values(releases);

async function install(
  versions: readonly string[],
  brief: readonly string[],
): Promise<TestedToolkit[]> {
  const toolkits: TestedToolkit[] = [];
  for (const version of versions) {
    const isBound = boundReleases.includes(version);
    const hasGpuTests = matrix.suites.find((suite) => suite.toolkit === version)?.gpu;
    const isOnGpu = hasGpuTests && findDriver();
    const isBrief = brief.includes(version);
    const { root: folder } = await toolkit(version, [
      ...(isBound && (isOnGpu || !isBrief) ? (['nvcc'] as const) : []),
      ...(isOnGpu ? (['cupti', 'nvtx'] as const) : []),
    ]);
    toolkits.push({
      root: folder,
      hasGpuTests,
      isOlder: !isBound,
      isBrief,
      headers: isBound && system.isLinux ? await headerFolders(version) : undefined,
    });
  }
  return toolkits;
}

export function vitest(args: string[], env: NodeJS.ProcessEnv, node = process.execPath): void {
  const PATH = [dirname(node), process.env.PATH].join(delimiter);
  execute(node, [join(root, 'node_modules/vitest/vitest.mjs'), 'run', ...args], {
    env: { ...process.env, ...(node === process.execPath ? {} : { PATH }), ...env },
  });
}

/** Installs and builds what the tests need, and returns a function that runs them. */
export async function prepareTests({
  toolkits = boundReleases,
  isBrief,
  node,
}: Platform = {}): Promise<(args: string[], env?: NodeJS.ProcessEnv) => void> {
  const brief = isBrief ? toolkits.slice(0, -1) : [];
  const CUDA_TS_TEST_TOOLKITS = JSON.stringify(await prepare(() => install(toolkits, brief)));
  const program = node === undefined ? undefined : await nodeProgram(node);
  // These tests start thousands of Nodes that stay offline, and each would read the certificates.
  const common = { CUDA_TS_TEST_TOOLKITS, NODE_EXTRA_CA_CERTS: undefined };
  return (args, env) => vitest(args, { ...env, ...common }, program);
}
