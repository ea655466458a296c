import { packageChunks } from '../../scripts/lib/package-chunks.js';

const tested = ['engine/cache', 'engine/kernels', 'fft/route', 'matmul/route', 'matmul/shapes'];

export default packageChunks({ files: ['index'], tested, chunks: { shared: [''] } });
