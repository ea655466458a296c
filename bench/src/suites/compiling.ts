// From source text to machine code for sm_90. The sources are in native/compiling.
import { dirname } from 'node:path';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import { benchPath, scratchFolder, startC, startNode, startPython } from '../harness/processes.js';
import { type Case, ours, type Suite } from '../harness/suite.js';

const compile = { unit: 'ms', calls: 1, warmUpBatches: 2 } as const;
const hit = { unit: 'µs', warmUpBatches: 10, timedBatches: 21 } as const;
const nearC = [{ of: 'C', times: 1.1 }];
const link = { ...hit, calls: 20, warmUpBatches: 50, targets: nearC };

const cases: Case[] = [
  { name: 'compile', title: 'Compile saxpy', ...compile, timedBatches: 41, targets: nearC },
  {
    name: 'compileWhole',
    title: 'The same, with `minimal: false`',
    variantOf: 'compile',
    ...compile,
    timedBatches: 41,
    targets: nearC,
  },
  {
    name: 'compileLayers',
    title: 'Compile four kernels with `cuda_fp16.h`',
    ...compile,
    timedBatches: 15,
    targets: nearC,
  },
  {
    name: 'compileLayersBare',
    title: 'The same, with `minimal` and `describeStructs` false',
    variantOf: 'compileLayers',
    ...compile,
    timedBatches: 15,
    targets: nearC,
  },
  { name: 'memoryHit', title: 'saxpy from a cache in memory', ...hit, calls: 500 },
  { name: 'diskHit', title: 'saxpy from a cache on disk', ...hit, calls: 200 },
  { name: 'diskHitAwaited', title: 'The same, without blocking', ...hit, calls: 50 },
  { name: 'diskBytes', title: 'Only the bytes from disk, with a checksum', ...hit, calls: 200 },
  { name: 'headersHit', title: 'The four kernels from memory, headers checked', ...hit, calls: 20 },
  { name: 'link', title: 'Link two cubins', ...link },
  { name: 'linkSync', title: 'The same, blocking', variantOf: 'link', ...link },
  {
    name: 'linkLto',
    title: 'Link two units of LTO-IR',
    ...compile,
    timedBatches: 31,
    targets: nearC,
  },
];

export const compiling: Suite = {
  name: 'compiling',
  title: 'Compiling',
  needsGpu: false,
  cases,
  start() {
    const [nvrtc, nvJitLink] = [findLibrary('nvrtc'), findLibrary('nvJitLink')];
    // Everyone is given the very files that cuda-ts loads.
    const libraries = [...nvrtc.dependencies, nvrtc.path, nvJitLink.path];
    const [sources, headers] = [benchPath('native/compiling'), findHeaders('cudart').path];
    const build = [
      ...[findHeaders('nvrtc'), findHeaders('nvjitlink')].map(({ path }) => `-I${path}`),
      '-Wl,--no-as-needed',
      ...libraries.flatMap((path) => [path, `-Wl,-rpath,${dirname(path)}`]),
    ];
    return [
      startC('compiling.cc', build, [sources, headers]),
      startNode(ours, 'compiling', [sources, scratchFolder()]),
      ...['cuda.bindings', 'cuda.core', 'CuPy'].map((peer) =>
        startPython(peer, 'compiling.py', [peer, sources, headers, scratchFolder(), ...libraries]),
      ),
    ];
  },
};
