export { run } from '../../ci/version.js';
