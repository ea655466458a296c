// The parts of test/compatibility that need TypeScript or the changesets, which a GPU host lacks.
import { expect, test } from 'vitest';
import { changelogOf } from '../../ci/lib/changesets.js';
import { publicPackages } from '../../ci/lib/packages.js';
import { typeCheck } from '../../docs/test/type-check.js';
import { earlierScripts, exampleFiles, upgrades } from '../../test/compatibility/programs.js';
import { root } from '../../test/support.js';

test('the programs of 5ca6a6f have no type errors', () => {
  expect([earlierScripts.length, exampleFiles.length]).toEqual([54, 23]);
  expect(typeCheck(earlierScripts, exampleFiles)).toEqual([]);
});

test.each(upgrades)('the changelog has the step that $file needs', ({ step }) => {
  const core = publicPackages(root).find(({ shortName }) => shortName === 'core');
  expect(changelogOf(root, core)).toContain(step);
});
