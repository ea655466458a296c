import { expect, test } from 'vitest';
import { cannotCount, countAllocations } from '../../../../test/count-allocations.js';

test.skipIf(cannotCount)('a steady loop makes no heap allocation in our native code', () => {
  const { callback, ...loops } = countAllocations(`
    import { fake } from ${JSON.stringify(new URL('../../../../test/fake-driver/load.mjs', import.meta.url))};
    import { Device, Program } from '@cuda-ts/core';
    const ints = Array.from({ length: 100 }, (_, i) => i);
    const code = new Program(\`extern "C" __global__ void scale(float, float*) {}
      extern "C" __global__ void many(\${ints.map(() => 'int')}) {}\`).compileSync();
    fake.declareKernel('scale', [4, 8]);
    fake.declareKernel('many', ints.map(() => 4));
    const [scale, many] = [code.getKernel('scale'), code.getKernel('many')];
    const stream = Device.get().createStream();
    const [array, event, one] = [stream.zeros(4, 'float32'), stream.record(), { grid: 1, block: 1 }];
    const graph = stream.capture((c) => c.launch(scale, one, 2, array)).instantiate();
    const loop = (body) => () => ints.forEach(body);
    const calls = {
      launch: loop((i) => stream.launch(scale, { grid: 1 + i, block: 1 }, i, array)),
      inTurn: loop((i) => (i % 2 ? stream.launch(many, one, ...ints) : stream.launch(scale, one, i, array))),
      withAttributes: loop((i) => stream.launch(scale, { ...one, priority: 0 }, i, array)),
      replay: loop(() => graph.launch(stream)),
      record: loop(() => stream.record(event)),
      allocate: loop(() => stream.allocate(64).close()),
      callback: () => void stream.callback(() => {}),
    };`);
  expect(loops).toEqual({
    launch: 0,
    inTurn: 0,
    withAttributes: 0,
    replay: 0,
    record: 0,
    allocate: 0,
  });
  // This shows that the counter sees the addon.
  expect(callback).toBeGreaterThan(0);
});
