import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../test/gpu.js';
import { runNode } from '../../../test/support.js';
import { examples } from '../../dist/catalogue.js';
import { runner } from '../support.js';

const run = (name) => runNode([runner, name]);

describeOnGpu('the numbered examples', () => {
  test.each(examples.map(({ name }) => name))('%s passes its own check', (name) => {
    expect(run(name)).toEqual({
      status: 0,
      stdout: expect.stringMatching(/(^|\n)Checked .*\.$/),
      stderr: '',
    });
  });

  test('the precompiled one finds no toolkit', () => {
    expect(run('precompiled').stdout).toContain('with 0 toolkits in sight');
  });
});
