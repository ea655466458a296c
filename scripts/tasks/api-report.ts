import { parseOptions } from '../../ci/lib/options.js';
import { reportApi } from '../lib/api-report/reports.js';
import { turbo } from '../lib/build.js';
import { root } from '../lib/commands.js';

const usage = `Usage: npm run api:report -- [--check]

Writes packages/*/api-report/ from the built packages' declarations.

  --check  Writes nothing, and fails if a report is out of date`;

export function run(args: string[]): void {
  const parsed = parseOptions(usage, { args, options: { check: { type: 'boolean' } } });
  if (!parsed) return;
  turbo('build');
  reportApi(root, parsed.values.check ? 'check' : 'write');
  console.log('packages/*/api-report agrees with the packages.');
}
