export { build as run } from '../lib/build.js';
