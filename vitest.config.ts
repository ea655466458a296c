import { availableParallelism } from 'node:os';
import { delimiter } from 'node:path';
import { findToolkits, selectToolkit, type Toolkit } from '@cuda-ts/pathfinder';
import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import type { TestedToolkit } from './scripts/lib/vitest.js';
import CountsReporter from './test/counts-reporter.js';
import { leftOutFiles } from './test/left-out.js';
import { isEmulated } from './test/platform.mjs';

type Tested = Toolkit & TestedToolkit;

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
const toolkits: Tested[] = named
  ? (JSON.parse(named) as TestedToolkit[]).map((each) => ({ ...each, ...toolkitAt(each.root) }))
  : [selectToolkit({ require: ['nvrtc', 'nvJitLink'] })];

const common = {
  testTimeout: isEmulated ? 300_000 : 60_000,
  hookTimeout: isEmulated ? 300_000 : 120_000,
  // The packages are tested as built and as Node loads them.
  server: { deps: { external: [/\/packages\/\w+\/dist\//] } },
};

/** These fill the GPU's memory, measure it, or count the blocks that run at once. */
const alone = [
  '{packages/*,examples}/test/gpu/alone/*.test.ts',
  'packages/core/test/gpu/{devices,kernel-facts}.test.ts',
  'test/soak/soak.test.ts',
];

const ownCache = 'test/own-cache.ts';
const skipLeftOut = 'test/skip-left-out.ts';

const nameOf = ({ version }: Tested): string => `CUDA ${version}`;

const envOf = ({ root, major, headers = [] }: Tested): Record<string, string> => ({
  CUDA_TS_TOOLKIT: root,
  CUDA_TS_MAJOR: String(major),
  CUDA_TS_TEST_HEADERS: headers.join(delimiter),
});

/** These are built on the headers. */
const testsOfHeaders = ({ headers }: Tested): string[] =>
  headers ? ['packages/*/test/{recorded,fake/nvml,fake/cupti}/*.test.ts'] : [];

const allTests = (toolkit: Tested): string[] => [
  'packages/*/test/{toolkit,fake}/*.test.ts',
  '{examples,docs}/test/*.test.ts',
  'test/compatibility/*.test.ts',
  ...testsOfHeaders(toolkit),
];

/** What a release changes most: its addon, its headers and what its compilers accept. */
const briefTests = (toolkit: Tested): string[] => [
  'packages/{bindings,pathfinder}/test/{toolkit,fake}/*.test.ts',
  'packages/core/test/toolkit/{program,languages,options,linker,lto-settings,signatures,structs}.test.ts',
  'packages/core/test/fake/{checkpoint,green,resources}.test.ts',
  'packages/kernel/test/toolkit/kernel.test.ts',
  'packages/compute/test/fake/preparing.test.ts',
  'packages/math/test/{toolkit/*,fake/loading}.test.ts',
  ...testsOfHeaders(toolkit),
];

function withoutGpu(toolkit: Tested): TestProjectInlineConfiguration {
  const test = { ...common, name: nameOf(toolkit), env: envOf(toolkit), setupFiles: ownCache };
  if (toolkit.isOlder) {
    return { test: { ...test, include: ['packages/bindings/test/toolkit/*.test.ts'] } };
  }
  return {
    test: {
      ...test,
      include: toolkit.isBrief ? briefTests(toolkit) : allTests(toolkit),
      exclude: [...(toolkit.headers ? [] : ['packages/{math,nccl}/test/fake/*']), ...leftOutFiles],
      setupFiles: [ownCache, 'test/no-finalizers.ts', skipLeftOut],
      globalSetup: [
        'test/fake-driver/build.ts',
        'test/fake-nvml/build.ts',
        'test/fake-cupti/build.ts',
        'test/fake-math/build.ts',
        'test/fake-nccl/build.ts',
        'packages/bindings/test/recorder/build.ts',
      ],
    },
  };
}

function onGpu(toolkit: Tested, groupOrder: number): TestProjectInlineConfiguration[] {
  const setupFiles = [ownCache, 'test/memcheck/left-out.ts'];
  // A test of compute can be the first to compile dozens of modules.
  const test = { ...common, testTimeout: 180_000, env: envOf(toolkit), setupFiles };
  return [
    {
      test: {
        ...test,
        name: `GPU, ${nameOf(toolkit)}`,
        include: [
          '{packages/*,examples,docs}/test/gpu/*.test.ts',
          'test/compatibility/gpu/*.test.ts',
        ],
        exclude: alone,
        // Processes take turns on a GPU, so more than this only slows each of them down.
        maxWorkers: Math.min(availableParallelism(), 8),
        sequence: { groupOrder },
      },
    },
    {
      test: {
        ...test,
        name: `GPU alone, ${nameOf(toolkit)}`,
        include: alone,
        maxWorkers: 1,
        sequence: { groupOrder: groupOrder + 1 },
      },
    },
  ];
}

export default defineConfig({
  test: {
    reporters: ['default', new CountsReporter()],
    // The default leaves a core idle, which on a machine with two is half of it.
    maxWorkers: availableParallelism(),
    projects: [
      {
        test: {
          ...common,
          name: 'no toolkit',
          env: { CUDA_TS_CACHE: '0' },
          include: ['packages/*/test/*.test.ts', '{scripts,bench,ci}/test/*.test.ts'],
          exclude: leftOutFiles,
          setupFiles: skipLeftOut,
        },
      },
      ...toolkits.flatMap((toolkit, i) => [
        withoutGpu(toolkit),
        ...(toolkit.hasGpuTests === false ? [] : onGpu(toolkit, 2 * i + 1)),
      ]),
    ],
  },
});
