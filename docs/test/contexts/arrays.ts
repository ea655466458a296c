export { device, stream } from './shared/stream.js';
