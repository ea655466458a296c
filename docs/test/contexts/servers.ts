import { MessageChannel } from 'node:worker_threads';
export { stream } from './shared/stream.js';
export const { port1: worker } = new MessageChannel();
