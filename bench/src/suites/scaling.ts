import type { Suite } from '../harness/suite.js';

export const scaling: Suite = {
  name: 'scaling',
  title: 'With ten times as much alive',
  needsGpu: true,
  cases: [],
  start: () => [],
};
