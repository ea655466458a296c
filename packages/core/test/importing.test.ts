// What an import costs depends on what it loads, so that is pinned here. The benchmark has the times.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as core from '@cuda-ts/core';
import * as system from '@cuda-ts/core/system';
import { expect, test } from 'vitest';
import { builtFiles, loadedBy, modulesIn, statementsRunBy, textOf } from '../../../test/shipped.js';
import { printed, root, runNode, runScript } from '../../../test/support.js';

const built = readdirSync(join(root, 'packages')).flatMap(builtFiles);
/** All but the programs. */
const importable = built.filter((file) => !/(main|preload|build-addons)\.cjs$/.test(file));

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

// Files that need each other at their top levels would read `undefined`, and Node would warn of that.
test('any file can be the first to load', () => {
  const script = `
    for (const first of ${JSON.stringify(importable.filter((file) => !file.includes('/generated/')))}) {
      for (const file in require.cache) delete require.cache[file];
      require('./' + first);
    }`;
  expect(importable).toContain('packages/bindings/dist/support.cjs');
  expect(runNode(['--eval', script])).toEqual(printed(''));
});

// A file may load late or never. So what it does then must matter only to the code in that file,
// unless an entry point loads it at once. Check that before you add a statement here.
test('only these statements run when a file loads', () => {
  const isWiring =
    /^("use strict"|exports\.|Object\.defineProperty\(exports,|\S*__name\(|\w+\.(prepare|padded) = )/;
  const statements = importable.flatMap(statementsRunBy).filter((each) => !isWiring.test(each));
  expect(statements.toSorted()).toEqual([
    '(0, _cuda_ts_bindings_support_profiler.mayBeRecording)();',
    '(0, _cuda_ts_core.cppType)("float32");',
    '(0, acorn.parse)("", { ecmaVersion: "latest" });',
    '(0, node_worker_threads.setEnvironmentData)(key, recordingMajor.buffer);',
    'Object.defineProperty(this.prototype, temporaryHandle, { value: true });',
    'for (const [prefix, component] of vectorComponents) {',
    'for (const name of [...waits, ...others]) {',
    'for (const name of scalarNames) {',
    'require_classes.CudaObject.resourceOf(void 0);',
    'setDeviceFactory((gpu) => new Device(gpu));',
  ]);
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
