import { packageChunks } from '../../scripts/lib/package-chunks.js';

const entryPoints = ['index', 'system/index', 'cli/main'];
const childProcesses = ['cli/doctor/trial-main', 'compiler/backends/isolated-main'];
/** Tests import these by their paths in `dist`, and so reach the code and state that ship. */
const tested = [
  'cli/doctor/diagnose',
  'cli/doctor/report',
  'common/steps',
  'compiler/headers/scan',
  'compiler/headers/search',
  'compiler/options/table',
  'compiler/tokenizer',
  'context/capturing',
  'context/gpu',
  'context/handle',
  'context/mark',
  'context/properties/index',
  'context/release',
  'device/streams/ordering',
  'memory/allocation',
  'memory/copy/ptx',
  'memory/freeing',
  'memory/staging',
  'views/region',
];

export default packageChunks({
  files: [...entryPoints, ...childProcesses, ...tested],
  shared: ['index'],
});
