// What an import costs depends on what it loads, so that is pinned here. The benchmark has the times.
import { readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import * as core from '@cuda-ts/core';
import * as system from '@cuda-ts/core/system';
import { expect, test } from 'vitest';
import { loadedBy, modulesIn } from '../../../test/shipped.js';
import { root, runScript } from '../../../test/support.js';

const built = ['pathfinder', 'bindings', 'core'].flatMap((name) =>
  readdirSync(join(root, `packages/${name}/dist`), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.js'))
    .map((file) => `packages/${name}/dist/${file}`),
);

test('importing core loads these files', () => {
  const { files } = loadedBy('packages/core/dist/index.js');
  expect(files.filter((file) => !isBuiltin(file))).toEqual([
    'packages/bindings/dist/generated/driver.js',
    'packages/bindings/dist/generated/nvfatbin.js',
    'packages/bindings/dist/generated/nvjitlink.js',
    'packages/bindings/dist/generated/nvrtc.js',
    'packages/bindings/dist/generated/nvvm.js',
    'packages/bindings/dist/index.js',
    'packages/bindings/dist/shared.js',
    'packages/bindings/dist/support.js',
    'packages/core/dist/index.js',
    'packages/core/dist/rolldown-runtime.js',
    'packages/core/dist/shared.js',
    'packages/pathfinder/dist/errors.js',
    'packages/pathfinder/dist/index.js',
  ]);
});

test('importing core loads only these builtins', () => {
  const { files } = loadedBy('packages/core/dist/index.js');
  expect(files.filter(isBuiltin).join(' ').replaceAll('node:', '')).toBe(
    'buffer events fs module os path timers timers/promises url util worker_threads',
  );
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
      console.log(readFileSync(new URL(file), 'utf8').split('\\n')[line - 1]);
    }`;
  expect(runScript(script).stdout).toMatch(/^.{0,60}new TypeError\(.{0,120}$/);
});
