import { Device } from '@cuda-ts/core';
import { profile } from '@cuda-ts/core/profiler';
import { kernel } from '@cuda-ts/kernel';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../../test/gpu.js';

describeOnGpu('a profile', () => {
  test('has a kernel under its name', async () => {
    const tick = await kernel(['int32[]'], (gpu, x) => x[0]++, { name: 'tick' });
    using stream = Device.get().createStream();
    const x = stream.zeros(1, 'int32');
    const report = await profile(() => stream.launch(tick, { grid: 1, block: 1 }, x));
    expect(report.kernels).toMatchObject([{ name: 'tick', calls: 1 }]);
  });
});
