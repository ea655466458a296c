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
  testTimeout: 60_000,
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
      ...toolkits.flatMap(({ root, version, major }, i) => {
        const env = { CUDA_TS_TOOLKIT: root, CUDA_TS_MAJOR: String(major) };
        return [
          {
            test: {
              ...common,
              name: `CUDA ${version}`,
              include: ['packages/*/test/{toolkit,fake}/*.test.ts', 'examples/test/*.test.ts'],
              env,
              setupFiles: 'test/no-finalizers.ts',
              globalSetup: 'test/fake-driver/build.ts',
            },
          },
          {
            test: {
              ...common,
              name: `GPU, CUDA ${version}`,
              include: ['{packages/*,examples}/test/gpu/*.test.ts'],
              env,
              // One file at a time, since some fill the GPU's memory.
              maxWorkers: 1,
              sequence: { groupOrder: i + 1 },
            },
          },
        ];
      }),
    ],
  },
});
