import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { folderWith, printed, root, runNode } from '../../../test/support.js';

const main = `
  import { StridedMemoryView } from '@cuda-ts/core';
  import { CUresult } from '@cuda-ts/bindings/driver';
  const view = StridedMemoryView.from(Int32Array.of(1, 2, 3, 4), { shape: [2, 2] });
  // A strided clone is the addon's work.
  console.log(view.permute([1, 0]).clone().toTypedArray().join(), CUresult.CUDA_ERROR_NOT_READY);`;

function bundle(options) {
  const cwd = folderWith({ 'main.ts': main });
  symlinkSync(join(root, 'node_modules'), join(cwd, 'node_modules'));
  const entryPoints = ['main.ts'];
  const built = buildSync({
    absWorkingDir: cwd,
    entryPoints,
    bundle: true,
    platform: 'node',
    ...options,
  });
  return { cwd, ...built };
}

test.each([
  ['esm', 'out.mjs'],
  ['cjs', 'out.cjs'],
])('a program that is bundled as %s runs, with the packages marked external', (format, outfile) => {
  const { cwd } = bundle({ format, outfile, external: ['@cuda-ts/*'] });
  expect(runNode([outfile], { cwd })).toEqual(printed('1,3,2,4 600'));
});

test('a bundler that looks inside the packages finds no import that is absent or native', () => {
  expect(bundle({ format: 'esm', write: false })).toMatchObject({ errors: [], warnings: [] });
});
