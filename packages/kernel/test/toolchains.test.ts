// What a build tool can make of a function that is then refused, or once was.
import { runInThisContext } from 'node:vm';
import { translate } from '@cuda-ts/kernel';
import { transformSync } from 'esbuild';
import { minifySync } from 'rolldown/experimental';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { thrownBy } from '../../../test/support.js';
import { terser } from './toolchains/tools.js';

const esbuild = (code, options = {}) => transformSync(code, { loader: 'ts', ...options }).code;
const tsc = (code) => ts.transpile(code, { target: ts.ScriptTarget.ES2015 });
const keepNames = (code) => esbuild(code, { keepNames: true });

function translateAfter(tool, body) {
  const code = tool(`keep((value) => { ${body} })`);
  const withKeep = runInThisContext(`(keep) => { ${code} }`);
  let built;
  withKeep((given) => (built = given));
  return translate(['int32'], built);
}

const spread = 'const point = { ...{ x: value } }; return point.x ** 2';
const enumeration = 'const enum Side { Left, Right } return value === Side.Right';
const twoCalls = `const twice = (f) => f(f(value));
  return value > 0 ? twice(Math.sqrt) : twice(Math.cbrt)`;

test.for([
  ['an enum after tsc', tsc, enumeration, 'cannot declare an enum'],
  ['an enum after terser', (code) => terser(esbuild(code)), enumeration, 'cannot declare an enum'],
  ['a spread for ES2015 by tsc', tsc, spread, 'ES2018'],
  [
    'a power for ES2015 by esbuild',
    (code) => esbuild(code, { target: 'es2015' }),
    'return value ** 2',
    'A build tool has put __pow here',
  ],
  [
    'a minified helper',
    (code) => esbuild(code, { target: 'es2015', minify: true, format: 'cjs' }),
    'return value ** 2',
    'the target is below ES2018',
  ],
  [
    'calls that are merged and then inlined',
    (code) => terser(code, { compress: { passes: 3 } }),
    twoCalls,
    'the minifier has merged or inlined',
  ],
] as const)('the refusal of %s names the cause', ([, tool, body, cause]) => {
  expect(thrownBy(() => translateAfter(tool, body))).toMatchObject({
    code: 'ERR_KERNEL_SYNTAX',
    message: expect.stringContaining(cause),
  });
});

test.for([
  ['terser', (code) => terser(keepNames(code), { module: true, compress: { passes: 3 } })],
  ['Oxc', (code) => minifySync('a.js', keepNames(code), { module: true }).code],
] as const)('the helper of keepNames is still known after %s', ([, tool]) => {
  const body = 'function half(x) { return x >> 1; } return half(half(value))';
  expect(translateAfter(tool, body).returns).toBe('int32');
});

test("a captured function with a short name is not taken for a tool's helper", () => {
  const { message } = thrownBy(() => translateAfter(String, "return run(() => value, 'a')()"));
  expect(message).toMatch(/^run is declared outside/);
  expect(message).not.toContain('minified');
});

test.for([
  'if (value > 0) var a = 1; return a',
  'var a; value > 0 && (a = 1); return a',
  'var a; b: { if (value > 0) break b; a = 1; } return a',
  'var a; switch (value) { case 0: a = 1; case 1: return a; } return 0',
  'var a; for (; value > 0; value--) a = 1; return a',
  'var a; const set = () => (a = 1); if (value > 0) set(); return a',
  'var a; if (value > 0) return get(); a = 1; return a; function get() { return a; }',
])('a var whose one assignment may not have run is no constant: %s', (body) => {
  expect(thrownBy(() => translateAfter(String, body)).message).toMatch(/^a may be undefined/);
});
