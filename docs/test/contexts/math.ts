export { stream } from './shared/stream.js';
