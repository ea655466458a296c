import type { Suite } from '../harness/suite.js';

export const graphs: Suite = {
  name: 'graphs',
  title: 'Graphs',
  needsGpu: true,
  cases: [],
  start: () => [],
};
