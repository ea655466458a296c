export { run } from '../../ci/next-step.js';
