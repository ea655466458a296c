import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { publicPackages } from '../../ci/lib/packages.js';
import { root } from '../../test/support.js';

const verdicts = readFileSync(join(root, 'docs/features.md'), 'utf8')
  .split('\n')
  .filter((line) => line.startsWith('|') && line.includes('.md'))
  .map((row) => row.split('|').at(-2).trim());

/** Code that stands before a colon, or after "Not", is an option and not a test. */
const testsIn = (verdict: string) =>
  verdict.split('. Not')[0].match(/(?<=`)[a-z/-]+(?=`(?!:))/g) ?? [];

function isGpuTest(name: string) {
  const file = publicPackages(root).some(({ shortName }) => name.startsWith(`${shortName}/`))
    ? name.replace('/', '/test/gpu/')
    : `core/test/gpu/${name}`;
  return existsSync(join(root, 'packages', `${file}.test.ts`));
}

test('each feature that docs/features.md says has run on a GPU names tests that exist', () => {
  const claims = verdicts.filter((verdict) => !['No', 'Needs none'].includes(verdict));
  const isGrounded = (claim: string) =>
    testsIn(claim).length > 0 && testsIn(claim).every(isGpuTest);
  expect(claims.length).toBeGreaterThan(0);
  expect(claims.filter((claim) => !isGrounded(claim))).toEqual([]);
});
