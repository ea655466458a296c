import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { system } from '../../scripts/lib/system.js';
import type { Platforms } from '../../scripts/tasks/test-install.js';
import CountsReporter from '../counts-reporter.js';

const { toolkits } = JSON.parse(process.env.CUDA_TS_TEST_PLATFORMS ?? '') as Platforms;

const withFakes = {
  include: ['test/install/*.test.ts'],
  globalSetup: ['test/fake-driver/build.ts', 'test/install/build-fake-libraries.ts'],
};

export default defineConfig({
  test: {
    reporters: ['default', new CountsReporter()],
    ...(system.isLinux ? withFakes : { include: ['test/install/registry.test.ts'] }),
    env: {
      CUDA_TS_TOOLKIT: Object.values(toolkits).at(-1),
      // A compile is what shows that the kernels' sources were packed.
      CUDA_TS_CACHE: '0',
      // For Bun and Deno.
      NO_COLOR: '1',
      DENO_NO_UPDATE_CHECK: '1',
      DO_NOT_TRACK: '1',
    },
    maxWorkers: availableParallelism(),
    // Some tests build the addons.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
