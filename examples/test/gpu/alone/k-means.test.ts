// The ranks take turns on one GPU, and their kernels spin, so these run alone.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWithNccl } from '../../../../test/gpu.js';
import { printed, root, runNode } from '../../../../test/support.js';
import { centresOnCpu } from '../../../dist/19-k-means/on-cpu.js';
import { runner } from '../../support.js';

const command = join(root, 'packages/core/bin/cuda-ts.js');
const script = join(root, 'examples/dist/19-k-means/rank.js');

describeWithNccl('the k-means example', () => {
  test.each(['1', '3', '4'])("gets exactly the CPU's centres with -n %s", (ranks) => {
    expect(runNode([command, 'run', '-n', ranks, '--share-gpu', script])).toEqual(
      printed(`[0] Centres: ${centresOnCpu().join(' ')}`),
    );
  });

  test.each([{}, { CUDA_TS_DEBUG: '1' }])('passes its own check with %o', (env) => {
    expect(runNode([runner, 'k-means'], { env })).toEqual({
      status: 0,
      stdout: expect.stringMatching(/\nChecked .*\.$/),
      stderr: '',
    });
  });
});
