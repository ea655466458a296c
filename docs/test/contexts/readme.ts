export { x, y } from './shared/saxpy.js';
export { stream } from './shared/stream.js';
