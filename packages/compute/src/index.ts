/**
 * Maps, reduces, scans, sorts and selects arrays on a GPU, without a kernel of your own.
 * @packageDocumentation
 */
export * from './concat.js';
export { cpp, type CppOperator } from './cpp.js';
export * from './filter.js';
export * from './gather.js';
export * from './histogram.js';
export * from './map.js';
export * from './random.js';
export * from './ranges.js';
export * from './reductions.js';
export * from './runs.js';
export * from './scan.js';
export * from './search.js';
export * from './sort.js';
export * from './topk.js';
export type * from './types.js';
