// Builds small packages as ours are built, and uses them where a late load could go wrong.
import { execFileSync } from 'node:child_process';
import { build } from 'rolldown';
import { expect, test } from 'vitest';
import { onWindows } from '../../test/platform.mjs';
import { folderWith, printed, root, runNode } from '../../test/support.js';
import { packageChunks } from '../lib/package-chunks.js';

/** A package with this `index.ts`. It can import `one` from its chunk `late`, and `two` from the package `other`. */
async function packageWith(index: string) {
  const cwd = folderWith({
    'package.json': '{ "type": "module" }',
    'src/index.ts': index,
    'src/late.ts': 'export const one = () => 1;',
    'node_modules/other/package.json': '{ "exports": "./main.cjs" }',
    'node_modules/other/main.cjs': 'exports.two = () => 2;',
  });
  process.chdir(cwd);
  try {
    await build(packageChunks({ files: ['index'], chunks: { late: ['late'] } }));
  } finally {
    process.chdir(root);
  }
  return cwd;
}

const evaluating = (script: string) => [
  '--input-type=module',
  '--eval',
  `import * as built from './dist/index.js'; import * as fs from 'node:fs'; ${script}`,
];

const run = (cwd: string, script: string) => runNode(evaluating(script), { cwd });

const sum = `
  import { two } from 'other';
  import { one } from './late.js';
  export const sum = () => two() + one();`;

test('text that looks like an import or an export is left as it is', async () => {
  const text = '\nrequire("a");\nconst b = require("b");\nexports.c = d.e;\n';
  const cwd = await packageWith(`export const text = (end) => \`${text}\${end}\`;`);
  expect(run(cwd, 'console.log(JSON.stringify(built.text("é")))')).toEqual(
    printed(JSON.stringify(`${text}é`)),
  );
});

test.each(['Object.keys(other)', 'Object.keys({ ...other })', '"two" in other ? ["two"] : []'])(
  'a module that is used as a whole has its exports: %s',
  async (names) => {
    const cwd = await packageWith(`
      import * as other from 'other';
      export const names = () => ${names};`);
    expect(run(cwd, 'console.log(built.names())')).toEqual(printed("[ 'two' ]"));
  },
);

test('a default import, which would be undefined, fails the build', async () => {
  await expect(
    packageWith(`import other from 'other'; export const two = () => other.two();`),
  ).rejects.toThrow('Import other by names');
});

test.skipIf(onWindows)('a load that finds no free file descriptor can be tried again', async () => {
  const script = `
    const open = [];
    try { for (;;) open.push(fs.openSync('/dev/null')); } catch {}
    try { built.sum(); } catch ({ code }) { open.forEach((fd) => fs.closeSync(fd)); console.log(code); }
    console.log(built.sum());`;
  const limited = ['-c', 'ulimit -n 100; exec "$@"', '-', process.execPath, ...evaluating(script)];
  const cwd = await packageWith(sum);
  expect(execFileSync('bash', limited, { cwd, encoding: 'utf8' })).toBe('EMFILE\n3\n');
});

test.each(['dist', 'node_modules'])(
  'a program that has lost its %s is told to restart',
  async (folder) => {
    const script = `
    fs.rmSync('${folder}', { recursive: true });
    try { built.sum(); } catch ({ message }) { console.log(message); }`;
    expect(run(await packageWith(sum), script).stdout).toMatch(
      /^A file of cuda-ts is missing.* restart it\./,
    );
  },
);

test.each(['esm', 'cjs'] as const)('a bundle as %s is told to leave it out', async (format) => {
  const cwd = await packageWith(sum);
  const file = format === 'esm' ? 'bundle.mjs' : 'bundle.cjs';
  // In CommonJS, esbuild leaves `import.meta` empty.
  const define = format === 'cjs' ? { 'import.meta.url': 'undefined' } : undefined;
  await build({ cwd, input: './dist/index.js', transform: { define }, output: { file, format } });
  expect(runNode([file], { cwd }).stderr).toContain(
    'Error: A file of cuda-ts is missing. If you bundle',
  );
});
