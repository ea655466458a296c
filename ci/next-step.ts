import { appendFileSync } from 'node:fs';
import { pendingChangesets } from './lib/changesets.js';
import { Git } from './lib/git.js';
import { parseOptions } from './lib/options.js';
import { npmRegistry, type Registry } from './lib/registry.js';
import { unpublished } from './publish.js';

const usage = `Usage: npm run release:next -- [--branch <name>]

Prints what a branch needs next: "version", "publish" or "nothing".
In a GitHub workflow, that is also the step's output "step".

  --branch <name>  The branch that is released, if it is not the current one`;

export function nextStep(
  repository: string,
  branch: string,
  registry: Registry,
): 'version' | 'publish' | 'nothing' {
  if (pendingChangesets(repository).length > 0) return 'version';
  return unpublished(repository, branch, registry).length > 0 ? 'publish' : 'nothing';
}

export function run(args: string[]): void {
  const parsed = parseOptions(usage, { args, options: { branch: { type: 'string' } } });
  if (!parsed) return;
  const repository = process.cwd();
  const { branch = new Git(repository).currentBranch() } = parsed.values;
  const step = nextStep(repository, branch, npmRegistry(repository));
  console.log(step);
  if (process.env.GITHUB_OUTPUT) appendFileSync(process.env.GITHUB_OUTPUT, `step=${step}\n`);
}
