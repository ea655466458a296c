// Bun and Deno are in test/install.
import ts from 'typescript';
import { expect, test } from 'vitest';
import { problemsOf } from '../toolchains/problems.js';
import { bundled, esbuild, oxc, terser, tsc, tsx, vitest } from '../toolchains/tools.js';

test("kernels compile and give V8's results after tsc and esbuild", async () => {
  const sources = {
    tsc: tsc(ts.ScriptTarget.ESNext),
    'tsc for ES2018': tsc(ts.ScriptTarget.ES2018),
    esbuild: bundled(esbuild()),
    'esbuild for ES2020': bundled(esbuild({ target: 'es2020' })),
    'esbuild --minify': bundled(esbuild({ minify: true })),
    'esbuild --minify --keep-names for ES2018': bundled(
      esbuild({ minify: true, keepNames: true, target: 'es2018' }),
    ),
  };
  expect(await problemsOf(sources)).toEqual([]);
});

test("kernels compile and give V8's results after terser and Oxc", async () => {
  const compress = { passes: 3, pure_getters: true, unsafe: true, hoist_vars: true };
  const sources = {
    terser: bundled(terser(esbuild())),
    'terser with three passes': bundled(
      terser(esbuild({ target: 'es2018' }), { module: true, ecma: 2020, compress }),
    ),
    'esbuild --keep-names and terser': bundled(
      terser(esbuild({ keepNames: true }), { module: true }),
    ),
    Oxc: bundled(await oxc()),
  };
  expect(await problemsOf(sources)).toEqual([]);
});

test("kernels compile and give V8's results under tsx, and vitest with coverage", async () => {
  const sources = { tsx: tsx(), 'v8 coverage': vitest('v8'), Istanbul: vitest('istanbul') };
  expect(await problemsOf(sources)).toEqual([]);
});
