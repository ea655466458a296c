import { expect, test } from 'vitest';
import { describeOnGpu, lacksMathLibraries } from '../../../test/gpu.js';
import { runNode } from '../../../test/support.js';
import { examples } from '../../dist/catalogue.js';
import { runner } from '../support.js';

const run = (name, env = {}) => runNode([runner, name], { env });
// Those with several ranks are tested in alone/.
const names = examples
  .filter(({ library }) => library !== 'nccl')
  .filter(({ library }) => !library || !lacksMathLibraries())
  .map(({ name }) => name);

describeOnGpu('the numbered examples', () => {
  test.each(names)('%s passes its own check', (name) => {
    expect(run(name)).toEqual({
      status: 0,
      stdout: expect.stringMatching(/(^|\n)Checked .*\.$/),
      stderr: '',
    });
  });

  test.each(names)('%s passes it in debug mode too', (name) => {
    expect(run(name, { CUDA_TS_DEBUG: '1' })).toMatchObject({ status: 0, stderr: '' });
  });

  test('the precompiled one finds no toolkit', () => {
    expect(run('precompiled').stdout).toContain('with 0 toolkits in sight');
  });
});
