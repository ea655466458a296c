import { packageChunks } from '../../scripts/lib/package-chunks.js';

/** Tests import these by their paths in `dist`. */
const tested = ['engine/cache', 'engine/kernels', 'fft/route', 'matmul/route', 'matmul/shapes'];

export default packageChunks({ files: ['index', ...tested], shared: ['index'] });
