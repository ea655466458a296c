export { run } from '../../ci/backport.js';
