import { packageChunks } from '../../scripts/lib/package-chunks.js';
import { libraries, majors } from './api/index.js';

const folders = ['generated', ...majors.map((major) => `generated/${major}`)];
const generated = folders.flatMap((folder) => libraries.map(({ name }) => `${folder}/${name}`));

export default packageChunks({
  files: ['index', 'support', 'support/profiler', 'build-addons', ...generated],
  // Core exports `CudaError`, and so loads it with its own classes.
  chunks: { errors: ['addon-platforms', 'errors'] },
});
