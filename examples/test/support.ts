import { join } from 'node:path';
import { root } from '../../test/support.js';

export const runner = join(root, 'examples/dist/run.js');

/** The variable that gives a process, and those that it starts, the fake driver and NVML. */
export const onFakes = {
  NODE_OPTIONS: `--import=${new URL('on-fakes.mjs', import.meta.url).href}`,
};

/** The same with the fake math libraries, which are built only where there are headers. */
export const onFakeMath = { ...onFakes, CUDA_TS_TEST_MATH: '1' };

/** The same with the fake NCCL, which needs headers too. */
export const onFakeNccl = { ...onFakes, CUDA_TS_TEST_NCCL: '1' };
