import { delimiter } from 'node:path';
import { prepare } from '../lib/build.js';
import { execute, toolPath } from '../lib/commands.js';
import { testToolkits } from '../lib/installs.js';

export async function run(args: string[]): Promise<void> {
  const roots = (await prepare(testToolkits)).map(({ root }) => root);
  const env = { ...process.env, CUDA_TS_TEST_TOOLKITS: roots.join(delimiter) };
  execute(toolPath('vitest'), ['run', ...args], { env });
}
