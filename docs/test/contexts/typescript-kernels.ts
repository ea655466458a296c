export { kernel } from '@cuda-ts/kernel';
export { x } from './shared/saxpy.js';
export { stream } from './shared/stream.js';
