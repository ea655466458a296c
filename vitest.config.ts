import { delimiter } from 'node:path';
import { findToolkits, selectToolkit, type Toolkit } from '@cuda-ts/pathfinder';
import { defineConfig } from 'vitest/config';
import type { TestedToolkit } from './scripts/lib/vitest.js';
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
const named = process.env.CUDA_TS_TEST_TOOLKITS;
const toolkits: (Toolkit & TestedToolkit)[] = named
  ? (JSON.parse(named) as TestedToolkit[]).map((each) => ({ ...each, ...toolkitAt(each.root) }))
  : [selectToolkit({ require: ['nvrtc', 'nvJitLink'] })];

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
      ...toolkits.flatMap(({ root, version, major, headers = [], isOlder }, i) => {
        const env = {
          CUDA_TS_TOOLKIT: root,
          CUDA_TS_MAJOR: String(major),
          CUDA_TS_TEST_HEADERS: headers.join(delimiter),
        };
        const name = `CUDA ${version}`;
        if (isOlder) {
          return [
            {
              test: { ...common, name, include: ['packages/bindings/test/toolkit/*.test.ts'], env },
            },
          ];
        }
        return [
          {
            test: {
              ...common,
              name,
              include: [
                'packages/*/test/{toolkit,fake}/*.test.ts',
                'examples/test/*.test.ts',
                // These are built on the headers.
                ...(headers.length > 0 ? ['packages/bindings/test/recorded/*.test.ts'] : []),
              ],
              env,
              setupFiles: 'test/no-finalizers.ts',
              globalSetup: [
                'test/fake-driver/build.ts',
                'packages/bindings/test/recorder/build.ts',
              ],
            },
          },
          {
            test: {
              ...common,
              name: `GPU, ${name}`,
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
