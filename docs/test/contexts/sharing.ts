import { MessageChannel } from 'node:worker_threads';
import { DeviceMemoryResource } from '@cuda-ts/core';
import { device, stream } from './shared/stream.js';

export { fork } from 'node:child_process';
export { ImportedPool } from '@cuda-ts/core';
export { device, stream };
export const { port1: worker } = new MessageChannel();
export const child = { send: (message: object) => worker.postMessage(message) };
export const array = stream.zeros(16, 'float32');
export const resource = new DeviceMemoryResource(device, { shareable: true });

// What the other side has received.
export const shared = await stream.share(stream.zeros(16, 'float32'));
export const event = device.createEvent({ shareable: true });
export const sharedEvent = event.share();
export const pool = resource.share();
