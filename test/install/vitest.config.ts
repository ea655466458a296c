import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import type { Platforms } from '../../scripts/tasks/test-install.js';
import CountsReporter from '../counts-reporter.js';

const { toolkits } = JSON.parse(process.env.CUDA_TS_TEST_PLATFORMS ?? '') as Platforms;

export default defineConfig({
  test: {
    reporters: ['default', new CountsReporter()],
    include: ['test/install/*.test.ts'],
    env: { CUDA_TS_TOOLKIT: Object.values(toolkits).at(-1), CUDA_TS_CACHE: '0' },
    globalSetup: ['test/fake-driver/build.ts', 'test/install/build-fake-libraries.ts'],
    maxWorkers: availableParallelism(),
    // Some tests build the addons.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
