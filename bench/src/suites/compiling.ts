import type { Suite } from '../harness/suite.js';

export const compiling: Suite = {
  name: 'compiling',
  title: 'Compiling',
  needsGpu: false,
  cases: [],
  start: () => [],
};
