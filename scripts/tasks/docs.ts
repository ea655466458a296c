import { turbo } from '../lib/build.js';
import { execute, toolPath } from '../lib/commands.js';

export function run(): void {
  turbo('build');
  execute(toolPath('typedoc'), []);
}
