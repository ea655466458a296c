import { execute, toolPath } from '../lib/commands.js';

export function run(args: string[]): void {
  execute(toolPath('changeset'), args);
}
