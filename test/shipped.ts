// What is in the built files, each of which holds many modules.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { parseAst } from 'rolldown/parseAst';
import { expect } from 'vitest';
import { root, runScript } from './support.js';

export const textOf = (file: string) => readFileSync(join(root, file), 'utf8');

/** The files that hold a package's code, by their paths in the repository. */
export function builtFiles(name: string) {
  return readdirSync(join(root, `packages/${name}/dist`), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.cjs'))
    .map((file) => `packages/${name}/dist/${file.replaceAll(sep, '/')}`);
}

/** The sources of a built file, such as `core/src/common/errors.ts`, by the marks that Rolldown leaves. */
export function modulesIn(file: string) {
  const [, name] = file.split('/');
  return [...textOf(file).matchAll(/^\/\/ (src\/\S+\.ts)$/gm)].map(([, id]) => `${name}/${id}`);
}

/** The first line of each statement at a built file's top level or in a static block that declares nothing. */
export function statementsRunBy(file: string) {
  const text = textOf(file);
  const within = (node) => {
    if (node.type === 'VariableDeclaration') {
      return node.declarations.flatMap(({ init }) =>
        init?.type === 'ClassExpression' ? within(init) : [],
      );
    }
    if (node.type.startsWith('Class')) {
      const blocks = node.body.body.filter(({ type }) => type === 'StaticBlock');
      return blocks.flatMap(({ body }) => body.flatMap(within));
    }
    return node.type === 'FunctionDeclaration'
      ? []
      : text.slice(node.start, node.end).split('\n', 1);
  };
  return parseAst(text).body.flatMap(within) as string[];
}

/** The built files that a script has loaded by its end, without their hashes, as `core/running`. */
export function loadedBy(script: string, env: object = {}) {
  const cache = `process.getBuiltinModule('node:module').createRequire(process.execPath).cache`;
  const { stdout, ...ending } = runScript(
    `${script};\nconsole.log(JSON.stringify(Object.keys(${cache})));`,
    env,
  );
  expect(ending).toEqual({ status: 0, stderr: '' });
  return (JSON.parse(stdout) as string[])
    .map((file) => relative(root, file).replaceAll(sep, '/'))
    .map((file) => /^packages\/(\w+)\/dist(\/.+?)(?:-[\w-]{8})?\.cjs$/.exec(file))
    .flatMap((match) => (match ? match[1] + match[2] : []))
    .filter((file) => !file.endsWith('rolldown-runtime'))
    .toSorted();
}
