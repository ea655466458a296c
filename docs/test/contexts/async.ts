import { PassThrough } from 'node:stream';
import { PinnedMemoryResource } from '@cuda-ts/core';
import { device, stream } from './shared/stream.js';

export { device, stream };
export const socket = new PassThrough();
export const pinned = stream.zeros(16, 'uint8', { resource: new PinnedMemoryResource(device) });
