// The package's functions in plain JavaScript, on host arrays and without a target.
export * from './counting.js';
export * from './elementwise.js';
export * from './folds.js';
export * from './indexing.js';
export * from './selecting.js';
export * from './sorting.js';
