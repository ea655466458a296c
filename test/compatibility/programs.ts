// The programs of commit 5ca6a6f, which must work with today's packages. programs.tar.gz is what
// `git archive` gives for that commit's READMEs, user docs, docs/test/{contexts,files} and
// examples/{src,kernels}. It never changes: a program that has to is listed in `upgrades`.
import { execFileSync } from 'node:child_process';
import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'rolldown';
import { afterAll } from 'vitest';
import { blocksOfTree, scriptsAmong } from '../../docs/test/blocks.js';
import { root } from '../support.js';

interface Upgrade {
  file: string;
  from: string;
  to: string;
  /** Words of the step that core's changelog gives for it. */
  step: string;
}

/** Each break, as the edit that a user makes. */
export const upgrades: Upgrade[] = [
  {
    file: 'docs/getting-started.md',
    from: '// TypeError: negate: argument 1',
    to: '// TypeError: Parameter value of negate: argument 1',
    step: 'It matches the text of an error.',
  },
];

export const tree = mkdtempSync(join(tmpdir(), 'cuda-ts-'));
afterAll(() => rmSync(tree, { recursive: true, force: true }));
const input = readFileSync(new URL('programs.tar.gz', import.meta.url));
execFileSync('tar', ['-xzf', '-'], { cwd: tree, input });
writeFileSync(join(tree, 'package.json'), '{ "type": "module" }');
symlinkSync(join(root, 'node_modules'), join(tree, 'node_modules'), 'junction');

for (const { file, from, to } of upgrades) {
  const text = readFileSync(join(tree, file), 'utf8');
  if (!text.includes(from)) throw new Error(`${file} has no ${from}`);
  writeFileSync(join(tree, file), text.replace(from, to));
}

export const earlierScripts = scriptsAmong(blocksOfTree(tree));

const sources = join(tree, 'examples/src');

export const exampleFiles = readdirSync(sources, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => join(sources, file));

export const exampleNames = readdirSync(sources).flatMap((file) => /^\d[\w-]+/.exec(file) ?? []);

/** A program among the examples, once they are built. */
export const built = (name: 'run' | 'start') => join(tree, `examples/dist/${name}.js`);

/** File by file, as tsc would. A GPU host has only Rolldown. */
export async function buildExamples() {
  await build({
    input: exampleFiles.filter((file) => !file.endsWith('.d.ts')),
    platform: 'node',
    tsconfig: false,
    treeshake: false,
    external: /^(@cuda-ts|node:|pngjs$|\.\/kernels\.js$)/,
    makeAbsoluteExternalsRelative: false,
    transform: { target: 'node20' },
    output: {
      dir: join(tree, 'examples/dist'),
      preserveModules: true,
      preserveModulesRoot: sources,
    },
  });
}
