import { prepare } from './build.js';
import { execute, toolPath } from './commands.js';
import { headerFolders, matrix, toolkit } from './installs.js';

/** One toolkit to test on, as vitest.config.ts gets it in CUDA_TS_TEST_TOOLKITS. */
export interface TestedToolkit {
  root: string;
  /** For a release that `api/` is read from, the folders with all its headers. */
  headers?: string[];
  /** Only to show that it loads and serves what it has. */
  isOlder?: boolean;
}

async function current(): Promise<TestedToolkit[]> {
  const toolkits: TestedToolkit[] = [];
  for (const version of matrix.toolkits) {
    toolkits.push({ root: (await toolkit(version)).root, headers: await headerFolders(version) });
  }
  return toolkits;
}

async function older(): Promise<TestedToolkit[]> {
  const toolkits: TestedToolkit[] = [];
  for (const version of matrix.olderToolkits) {
    toolkits.push({ root: (await toolkit(version)).root, isOlder: true });
  }
  return toolkits;
}

/** Installs and builds what the tests need, and returns a function that runs them. */
export async function prepareTests(
  which: 'current' | 'older',
): Promise<(args: string[], env?: NodeJS.ProcessEnv) => void> {
  const toolkits = JSON.stringify(await prepare(which === 'current' ? current : older));
  return (args, env) =>
    execute(toolPath('vitest'), ['run', ...args], {
      env: { ...process.env, ...env, CUDA_TS_TEST_TOOLKITS: toolkits },
    });
}
