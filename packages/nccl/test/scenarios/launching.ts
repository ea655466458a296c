// A script under `cuda-ts run`.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root } from '../../../../test/support.js';
import { start } from '../support/ranks.js';

export const job = join(root, 'packages/nccl/test/support/job.mjs');
export const linesOf = (text) => text.trim().split('\n').sort();

export function launch(args, env = {}) {
  const command = [join(root, 'packages/core/bin/cuda-ts.js'), 'run', ...args];
  return start(process.execPath, command, { TMPDIR: folderWith(), ...env });
}

export function launchScenarios(env = {}) {
  test('cuda-ts run starts the ranks of fromEnvironment', async () => {
    const { stdout, ...rest } = await launch(['-n', '3', '--share-gpu', job], env);
    expect(rest).toEqual({ status: 0, stderr: '' });
    expect(linesOf(stdout)).toEqual(['[0] 6 on 3', '[1] 6 on 3', '[2] 6 on 3']);
  });

  test('with --keep-going, they outlive one that is killed', async () => {
    const args = ['-n', '3', '--share-gpu', '--keep-going', job, 'kill'];
    const { stdout, ...rest } = await launch(args, env);
    expect(rest).toEqual({ status: 137, stderr: 'Rank 1 was ended by SIGKILL.\n' });
    expect(linesOf(stdout)).toEqual(
      [0, 2].flatMap((i) => [`[${i}] 3 on 2`, `[${i}] ERR_PEER_LOST`]),
    );
  });
}
