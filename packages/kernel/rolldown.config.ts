import { packageChunks } from '../../scripts/lib/package-chunks.js';

// Tests and the benchmark import the translator by its path, to run it without a compile.
export default packageChunks({
  files: ['index'],
  tested: ['options', 'signature', 'translate'],
  chunks: { shared: [''] },
});
