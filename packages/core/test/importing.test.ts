// What an import costs depends on what it loads, so that is pinned here. The benchmark has the times.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as core from '@cuda-ts/core';
import * as system from '@cuda-ts/core/system';
import { expect, test } from 'vitest';
import { builtFiles, loadedBy, modulesIn, textOf } from '../../../test/shipped.js';
import { printed, root, runNode, runScript } from '../../../test/support.js';

const built = readdirSync(join(root, 'packages')).flatMap(builtFiles);

// If this fails, a module of `classes` in rolldown.config.ts uses another chunk at its top level.
test('importing core loads only its classes', () => {
  expect(loadedBy(`import '@cuda-ts/core'`)).toEqual([
    'bindings/errors',
    'bindings/index',
    'core/classes',
    'core/index',
    'pathfinder/errors',
    'pathfinder/index',
  ]);
});

test('kernel loads what every kernel needs at once, and compute only for a callback', () => {
  expect(loadedBy(`import '@cuda-ts/kernel'`)).toContain('core/running');
  expect(loadedBy(`import '@cuda-ts/compute'`)).not.toContain('kernel/index');
});

test('importing core loads none of the slow builtins', () => {
  const script = `
    const before = new Set(process.moduleLoadList);
    require('@cuda-ts/core').Device;
    const added = process.moduleLoadList.filter((each) => !before.has(each));
    console.log(added.filter((each) => /^NativeModule (?!internal|timers|module)/.test(each)));`;
  expect(runNode(['--eval', script])).toEqual(printed('[]'));
});

// Chunks that need each other at their top levels would see each other's exports missing.
test('any chunk can be the first to load', () => {
  const chunks = built.filter((file) => /dist\/\w+-[\w-]{8}\.cjs$/.test(file));
  const script = `
    for (const chunk of ${JSON.stringify(chunks)}) {
      for (const file in require.cache) delete require.cache[file];
      require('./' + chunk);
    }`;
  expect(chunks.length).toBeGreaterThan(10);
  expect(runNode(['--eval', script])).toEqual(printed(''));
});

test("the build has rewritten the bundler's copies and getters, which would slow each call", () => {
  expect(built.filter((file) => /__toESM\(|^ +get: function/m.test(textOf(file)))).toEqual([]);
});

test.each([[[]], [['--import=tsx']]])('import and require() give the same classes %j', (flags) => {
  const script = `
    const required = require('@cuda-ts/core');
    import('@cuda-ts/core').then((imported) => {
      const names = Object.keys(imported).filter((name) => imported[name] === required[name]);
      console.log(names.length, Object.keys(required).length);
    });`;
  const { length } = Object.keys(core);
  expect(runNode([...flags, '--eval', script])).toEqual(printed(`${length} ${length}`));
});

test('no module is in two files, so all entry points have the same state', () => {
  const modules = built.flatMap(modulesIn);
  expect(modules).toContain('core/src/context/gpu.ts');
  expect(modules.filter((each, i) => modules.indexOf(each) !== i)).toEqual([]);
});

test('exported classes and functions keep their names', () => {
  const functions = Object.entries({ ...core, ...system }).filter(
    ([, value]) => typeof value === 'function',
  );
  expect(functions.map(([, value]) => value.name)).toEqual(functions.map(([name]) => name));
  expect(functions).toContainEqual(['Event', core.Event]);
});

test('a stack trace names the functions, and points at a line that can be read', () => {
  const script = `
    import { readFileSync } from 'node:fs';
    import { array } from '@cuda-ts/core';
    try { array(5, 1); } catch ({ stack }) {
      const [, file, line] = /at wrongValue \\((.*):(\\d+):\\d+\\)/.exec(stack);
      console.log(readFileSync(file, 'utf8').split('\\n')[line - 1]);
    }`;
  expect(runScript(script).stdout).toMatch(/^.{0,60}new TypeError\(.{0,120}$/);
});
