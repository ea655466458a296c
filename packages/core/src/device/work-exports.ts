export type { Dimensions, LaunchConfig } from '../execution/config.js';
export { Event, type EventOptions } from './event.js';
export { Stream } from './stream.js';
