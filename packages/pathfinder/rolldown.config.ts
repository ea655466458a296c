import { packageChunks } from '../../scripts/lib/package-chunks.js';

export default packageChunks({
  files: ['index'],
  chunks: {
    // Core exports this class, and so loads it with its own.
    errors: ['errors'],
    searching: [''],
    // What a search that succeeds has no use for.
    installing: ['host-compiler/', 'install/', 'install-command', 'not-found', 'pairing', 'survey'],
  },
});
