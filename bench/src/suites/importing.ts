import type { Suite } from '../harness/suite.js';

export const importing: Suite = {
  name: 'importing',
  title: 'Importing',
  needsGpu: false,
  cases: [],
  start: () => [],
};
