import { delimiter } from 'node:path';
import { findToolkits, selectToolkit, type Toolkit } from '@cuda-ts/pathfinder';
import { defineConfig } from 'vitest/config';
import { CountsReporter } from './test/counts-reporter.js';

function toolkitAt(root: string): Toolkit {
  const before = process.env.CUDA_TS_TOOLKIT;
  process.env.CUDA_TS_TOOLKIT = root;
  const [toolkit] = findToolkits();
  if (before === undefined) delete process.env.CUDA_TS_TOOLKIT;
  else process.env.CUDA_TS_TOOLKIT = before;
  if (!toolkit) throw new Error(`There is no toolkit in ${root}`);
  return toolkit;
}

// `npm test` names the toolkits. Otherwise, as on a GPU host, the machine's own is used.
const toolkits = process.env.CUDA_TS_TEST_TOOLKITS?.split(delimiter).map(toolkitAt) ?? [
  selectToolkit({ require: ['nvrtc', 'nvJitLink'] }),
];

const common = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // The packages are tested as built and as Node loads them.
  server: { deps: { external: [/\/packages\/\w+\/dist\//] } },
};

export default defineConfig({
  test: {
    reporters: ['default', new CountsReporter()],
    projects: [
      {
        test: {
          ...common,
          name: 'no toolkit',
          include: ['packages/*/test/*.test.ts', 'scripts/test/*.test.ts'],
        },
      },
      ...toolkits.map(({ root, version, major }) => ({
        test: {
          ...common,
          name: `CUDA ${version}`,
          include: ['packages/*/test/{toolkit,fake,gpu}/*.test.ts', 'examples/test/*.test.ts'],
          env: { CUDA_TS_TOOLKIT: root, CUDA_TS_MAJOR: String(major) },
          globalSetup: 'test/fake-driver/build.ts',
        },
      })),
    ],
  },
});
