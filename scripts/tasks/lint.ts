import { turbo } from '../lib/build.js';
import { execute, toolPath } from '../lib/commands.js';
import { format } from '../lib/formatters.js';

export async function run(): Promise<void> {
  // The type-aware rules read the packages' declarations.
  turbo('build');
  execute(toolPath('oxlint'), ['--type-aware', '--deny-warnings']);
  await format('check');
  console.log('oxlint, prettier and clang-format found nothing.');
}
