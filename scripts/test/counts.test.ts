import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root, runNode } from '../../test/support.js';

test('the closing counts include every test, however it was skipped', () => {
  const cwd = folderWith({
    'vitest.config.mjs': `
      import CountsReporter from ${JSON.stringify(join(root, 'test/counts-reporter.ts'))};
      export default { test: { globals: true, reporters: [new CountsReporter()] } };`,
    'sample.test.mjs': `
      test('passes', () => {});
      test('fails', () => { throw new Error('on purpose'); });
      test.skip('is skipped', () => {});
      describe.skip('outer', () => {
        describe.runIf(false)('inner', () => { test('is skipped twice over', () => {}); });
      });`,
  });
  const { stdout } = runNode([join(root, 'node_modules/vitest/vitest.mjs'), 'run'], { cwd });
  expect(stdout).toBe('1 passed, 1 failed, 2 skipped');
});
