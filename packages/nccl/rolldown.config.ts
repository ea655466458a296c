import { packageChunks } from '../../scripts/lib/package-chunks.js';

/** Tests import these by their paths in `dist`. */
const tested = ['environment', 'watchdog/agreement'];

export default packageChunks({ files: ['index', 'watchdog/main', ...tested] });
