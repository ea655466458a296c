import { parseArgs } from 'node:util';
import { TaskFailure } from '../lib/failure.js';
import { matrix } from '../lib/matrix.js';
import { prepareTests } from '../lib/vitest.js';

const options = { toolkit: { type: 'string' }, node: { type: 'string' } } as const;

/** Takes `--toolkit` and `--node`, and gives all other arguments to vitest. */
export async function run(args: string[]): Promise<void> {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const chosen = { toolkit: [] as string[], node: [] as string[] };
  const taken = new Set<number>();
  for (const token of tokens) {
    if (token.kind !== 'option' || (token.name !== 'toolkit' && token.name !== 'node')) continue;
    const { name, value = '', index, inlineValue } = token;
    if (!matrix[name].includes(value)) {
      throw new TaskFailure(`--${name} must be one of ${matrix[name].join(', ')}, not "${value}".`);
    }
    chosen[name].push(value);
    taken.add(index).add(inlineValue ? index : index + 1);
  }
  const toolkits = chosen.toolkit.length > 0 ? [...new Set(chosen.toolkit)] : undefined;
  // Every test on both toolkits would take two cores over 20 minutes.
  const isBrief = args.length === 0;
  const runTests = await prepareTests({ toolkits, isBrief, node: chosen.node.at(-1) });
  runTests(args.filter((_, i) => !taken.has(i)));
}
