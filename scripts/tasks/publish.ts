export { run } from '../../ci/publish.js';
