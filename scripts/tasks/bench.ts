import { prepare } from '../lib/build.js';
import { executeForUser } from '../lib/commands.js';
import { anyToolkit } from '../lib/installs.js';

export async function run(args: string[]): Promise<void> {
  await prepare(anyToolkit);
  executeForUser('bench/dist/main.js', args);
}
