import { turbo } from '../lib/build.js';
import { execute, toolPath } from '../lib/commands.js';

export function run(): void {
  // Building checks each workspace's source. The root project has all the rest.
  turbo('build');
  execute(toolPath('tsc'), ['--project', 'tsconfig.json']);
  console.log('The type checker found nothing.');
}
