import { packageChunks } from '../../scripts/lib/package-chunks.js';

const tested = ['environment', 'watchdog/agreement'];

export default packageChunks({ files: ['index', 'watchdog/main'], tested });
