export { run } from '../../ci/tag.js';
