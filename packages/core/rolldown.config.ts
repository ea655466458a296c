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
/** Tests import these by their paths in `dist`, and so reach the code and state that ship. */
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

export default packageChunks({
  files: [...entryPoints, ...childProcesses, ...tested],
  shared: ['index'],
});
