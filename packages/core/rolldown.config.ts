import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Plugin, RolldownOptions } from 'rolldown';
import { packageChunks } from '../../scripts/lib/package-chunks.js';

const entryPoints = [
  'index',
  'arguments',
  'steps',
  'system/index',
  'profiler/index',
  'files/index',
  'cli/main',
];
const childProcesses = [
  'cli/doctor/trial-main',
  'cli/profile-preload',
  'compiler/backends/isolated-main',
  'compiler/backends/nvcc-main',
];
const tested = [
  'allocation/allocation',
  'cli/doctor/diagnose',
  'cli/doctor/report',
  'common/steps',
  'compiler/headers/scan',
  'compiler/headers/search',
  'compiler/options/table',
  'compiler/tokenizer',
  'context/capturing',
  'context/context',
  'context/cuda-object',
  'context/gpu',
  'context/kernel-handle',
  'context/pooled-event',
  'context/properties/index',
  'context/release',
  'context/driver-stream',
  'profiler/save-trace',
  'transfer/staging',
  'views/region',
  'work/copy-ptx',
];

/** `test/importing.test.ts` pins which of these an import and a first launch load. */
const chunks = {
  // All that an import loads: the exported classes, and what it takes to define them.
  classes: [
    'common/ref-count',
    'common/timers',
    'compiler/cache/disk-cache',
    'compiler/cache/memory-cache',
    'compiler/errors',
    'compiler/kernel',
    'compiler/linker',
    'compiler/object-code',
    'compiler/program',
    'context/cuda-object',
    'context/gpu',
    'context/green/green-context',
    'context/green/multiprocessors',
    'context/resource',
    'device',
    'execution/event',
    'execution/occupancy',
    'graph/builder',
    'graph/condition',
    'graph/definition',
    'graph/graph',
    'graph/memory-resource',
    'graph/node',
    'memory/buffer',
    'memory/device-array',
    'memory/resources/',
    'stream',
    'texture/array',
    'texture/graphics',
    'texture/tensor-map',
    'texture/texture',
    'views/composites',
    'views/cpp-type',
    'views/descr',
    'views/region',
    'views/strided',
    'views/view',
  ],
  // What it takes to run a kernel from the cache.
  running: [
    '',
    'compiler/backends/releases',
    'compiler/formats/binary',
    'compiler/headers/disk-record',
    'compiler/headers/search',
    'compiler/languages/cpp',
    'compiler/languages/cpp-review',
    'memory/resources/choose',
  ],
  compiling: [
    'compiler/backends/',
    'compiler/formats/',
    'compiler/headers/',
    'compiler/languages/',
    'compiler/linking/',
    'compiler/nesting',
    'compiler/signatures/',
    'compiler/tokenizer',
  ],
  copying: [
    'transfer/large-staging',
    'transfer/pipeline',
    'transfer/plain-array',
    'work/copy',
    'work/copy-batch',
    'work/copy-kernels',
    'work/copy-plan',
    'work/copy-ptx',
    'work/fill',
    'work/prefetch',
  ],
  exchange: ['views/array-interface', 'views/arrow', 'views/dlpack'],
  graphs: ['graph/'],
  green: ['context/green/'],
  sharing: ['memory/sharing/', 'memory/virtual/'],
  textures: ['texture/'],
  cli: ['cli/'],
  files: ['files/'],
  profiler: ['profiler/'],
  system: ['system/'],
};

/** It runs in a browser. */
const timelinePage: RolldownOptions = {
  cwd: resolve('src/profiler/timeline-page'),
  input: 'main.ts',
  output: { format: 'iife', file: resolve('dist/profiler/timeline-page.js') },
  plugins: {
    name: 'copy-page',
    writeBundle: () =>
      copyFileSync('src/profiler/timeline-page/page.html', 'dist/profiler/timeline-page.html'),
  },
};

/** A compile copies lines of these headers without including them, so the cache's key must cover them. */
const hashHeaders: Plugin = {
  name: 'hash-headers',
  augmentChunkHash({ name }) {
    if (name !== 'compiling') return undefined;
    const paths = readdirSync('include', { recursive: true, encoding: 'utf8' });
    const headers = paths.filter((path) => path.endsWith('.h')).toSorted();
    return headers.map((path) => readFileSync(resolve('include', path), 'utf8')).join('');
  },
};

const code = packageChunks({ files: [...entryPoints, ...childProcesses], tested, chunks });

export default [{ ...code, plugins: [code.plugins, hashHeaders] }, timelinePage];
