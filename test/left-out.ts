// The tests that do not run on a platform or under its emulator, and why. An entry is a pattern of
// files if it ends in `.test.ts`, and otherwise a part of the full names of tests.
import { isEmulated, onWindows } from './platform.mjs';

type ByReason = Record<string, string[]>;

/** Real Windows too. A single test of what it lacks has `skipIf(onWindows)` where it stands. */
const windows: ByReason = {
  'NVIDIA has no NCCL for Windows': [
    'packages/nccl/test/fake/*.test.ts',
    'packages/bindings/test/recorded/{nccl,call-thread,owned-communicators}.test.ts',
  ],
  'Pools are shared by file descriptor': ['packages/core/test/{fake,gpu}/pool-imports.test.ts'],
  'NVML has no events there': ['packages/core/test/fake/nvml/events.test.ts'],
  'Their stand-in for the tool is a script with a #! line': [
    'packages/core/test/fake/sanitize.test.ts',
  ],
  "They need g++'s UBSan, which MinGW lacks": [
    'packages/kernel/test/toolkit/{int128,random-programs,written-programs,toolchains}.test.ts',
  ],
  "They lay out Linux's folders, links and shell scripts": [
    'packages/bindings/test/toolkit/no-driver.test.ts',
    'packages/core/test/install-command.test.ts',
    'packages/core/test/toolkit/{nvcc-cache,nvcc-process,nvcc-surroundings,damaged-libraries}.test.ts',
    'packages/kernel/test/toolchains.test.ts',
    'packages/pathfinder/test/!(windows*|arguments|progress).test.ts',
    'packages/pathfinder/test/toolkit/*.test.ts',
  ],
  'They have not been ported': ['{docs,examples}/test/*.test.ts', 'test/compatibility/*.test.ts'],
};

const emulators: ByReason = {
  "They test the repository's own tools, which run on the host": [
    '{scripts,bench,ci}/test/*.test.ts',
  ],
  "They need NVIDIA's own nvcc or libraries for the platform": [
    'packages/bindings/test/toolkit/{math,nccl,no-driver,symbols}.test.ts',
    'packages/core/test/toolkit/{nvcc-*,whole-programs,nvtx,damaged-libraries}.test.ts',
    'packages/pathfinder/test/toolkit/*.test.ts',
    'examples/test/start-nvcc.test.ts',
    'lines reach a cubin by every route',
    'a quote in a name does not spoil',
    'cppType spells comes back from nvcc',
    'with nvcc > views are described',
  ],
  "The stack that they try is that of the compilers' server": [
    'all that the limits allow compiles',
  ],
  "They build kernels with the host's g++, and run them on its processor": [
    'packages/kernel/test/toolkit/{int128,random-programs,written-programs,toolchains}.test.ts',
  ],
  'They drive a browser': ['packages/core/test/timeline.test.ts'],
};

const wine: ByReason = {
  'Wine makes no links, and these link a project to the packages': [
    'packages/bindings/test/addon-file.test.ts',
    'packages/core/test/{bundlers,toolkit/compile-script}.test.ts',
    'packages/kernel/test/toolkit/precompile.test.ts',
  ],
  'It needs an array above 8 GiB, and Wine puts them lower': ['reaches past 4 GiB, in parts'],
  'Wine makes no links': ['follows links to a file', 'in a linked folder is a miss'],
  "They compare paths with those that the host's NVRTC or a link gives": [
    "with the toolkit's between them",
    'the scan finds every header that NVRTC reads',
    'a debug build leaves its source where',
    'cuda.h gives its types',
  ],
};

const qemu: ByReason = {
  'LD_PRELOAD would go to the emulator too': ['though the wall clock is set back'],
  'They take too long there': [
    'outlasts any number of launches',
    'each call of the set-up can fail',
  ],
};

const entries = [
  ...(onWindows ? [windows] : []),
  ...(isEmulated ? [emulators, onWindows ? wine : qemu] : []),
].flatMap((group) => Object.entries(group));

export const leftOutFiles = entries
  .flatMap(([, patterns]) => patterns)
  .filter((pattern) => pattern.endsWith('.test.ts'));

export function reasonToSkip(name: string): string | undefined {
  return entries.find(([, parts]) => parts.some((part) => name.includes(part)))?.[0];
}
