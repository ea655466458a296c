import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root } from '../../test/support.js';

const layers =
  'common context allocation views compiler work memory transfer texture execution graph system cli'.split(
    ' ',
  );

test('a folder of core may import only the folders before it, from any depth', () => {
  const files = { '.oxlintrc.json': readFileSync(join(root, '.oxlintrc.json')) };
  const forbidden = [];
  for (const [i, from] of layers.entries()) {
    for (const [j, to] of [...layers, 'index.js'].entries()) {
      for (const [place, up] of [
        ['', '..'],
        ['deep/', '../..'],
      ]) {
        const file = `packages/core/src/${from}/${place}to-${j}.ts`;
        files[file] =
          `export type { X } from '${up}/${to}${to.endsWith('.js') ? '' : '/sub/x.js'}';\n`;
        if (j > i) forbidden.push(file);
      }
    }
  }
  const options = { cwd: folderWith(files), encoding: 'utf8' };
  const { stdout } = spawnSync(join(root, 'node_modules/.bin/oxlint'), ['--format=json'], options);
  const flagged = JSON.parse(stdout).diagnostics.map(({ filename }) => filename);
  expect(flagged.toSorted()).toEqual(forbidden.toSorted());
});
