import { expect, test } from 'vitest';
import { cannotCount, countAllocations } from '../../../../test/count-allocations.js';

test.skipIf(cannotCount)('scalars, short arrays and structs make no heap allocation', () => {
  const { long, callback, ...short } = countAllocations(`
    import { recorder } from ${JSON.stringify(new URL('../recorder/load.mjs', import.meta.url))};
    import * as cu from '@cuda-ts/bindings/${process.env.CUDA_TS_MAJOR}/driver';
    const ones = (length) => Array(length).fill(1);
    const tiled = (rank) => cu.cuTensorMapEncodeTiled(7, 16n, ones(rank), ones(rank - 1), ones(rank), ones(rank), 0, 0, 0, 0);
    const calls = {
      tiled: () => tiled(5),
      longer: () => tiled(20),
      im2col: () => cu.cuTensorMapEncodeIm2col(7, 16n, ones(5), ones(4), ones(3), ones(3), 1, 1, ones(5), 0, 0, 0, 0),
      scalars: () => cu.cuMemGetInfo(),
      text: () => cu.cuDeviceGetName(0),
      nested: () => cu.cuOccupancyMaxActiveClusters(1n, { attrs: [{ id: 4, value: { clusterDim: { x: 2 } } }] }),
      long: () => tiled(1000),
      callback: () => cu.cuLogsRegisterCallback(() => {}),
    };`);
  expect(short).toEqual({ tiled: 0, longer: 0, im2col: 0, scalars: 0, text: 0, nested: 0 });
  // These show that the counter sees both of the ways in which the addon allocates.
  expect(Math.min(long, callback)).toBeGreaterThan(0);
});
