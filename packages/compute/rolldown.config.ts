import { packageChunks } from '../../scripts/lib/package-chunks.js';

export default packageChunks({ files: ['index'] });
