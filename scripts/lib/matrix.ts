import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './commands.js';

interface Matrix {
  /** The packed packages are tried on each of these toolkits, with each of these Nodes. Oldest first. */
  readonly toolkit: readonly string[];
  readonly node: readonly string[];
  /** And on these, with the newest toolkit. */
  readonly bun: readonly string[];
  readonly deno: readonly string[];
  /** The pairs on which CI runs `npm test`, and whether the toolkit has all that the GPU tests use. */
  readonly suites: readonly { toolkit: string; node: string; gpu: boolean }[];
}

export const matrix = JSON.parse(readFileSync(join(root, 'ci/matrix.json'), 'utf8')) as Matrix;
