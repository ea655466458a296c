export { struct } from '@cuda-ts/core';
export { stream } from './shared/stream.js';
