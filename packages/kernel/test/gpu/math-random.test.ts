import { Device } from '@cuda-ts/core';
import { kernel } from '@cuda-ts/kernel';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';

describeOnGpu('Math.random', () => {
  test.each(['float64', 'float32'])('is uniform and independent in %s', async (precision) => {
    const draw = await kernel(
      ['float64[][][]'],
      (gpu, out) => {
        const own = out[gpu.blockIdx.y * gpu.blockDim.y + gpu.threadIdx.y][gpu.index];
        for (let i = 0; i < own.length; i++) own[i] = Math.random();
      },
      { precision },
    );
    using stream = Device.get().createStream();
    const out = stream.zeros([64, 256, 4], 'float64');
    const config = { grid: [8, 16], block: [32, 4] };
    const graph = stream.capture((builder) => builder.launch(draw, config, out)).instantiate();
    const runs = await Promise.all([0, 1].map(() => (graph.launch(stream), stream.download(out))));
    const all = runs.flatMap((run) => [...run]);

    expect(all.filter((value) => !(value >= 0 && value < 1))).toEqual([]);
    // 2^17 floats of 24 bits have about 500 repeats.
    expect(all.length - new Set(all).size).toBeLessThan(precision === 'float32' ? 800 : 2);
    // With the next draw, thread, row and launch. The bounds are over ten standard deviations.
    for (const distance of [1, 4, 1024, all.length / 2]) {
      const cells = Array.from({ length: 16 }, () => 0);
      const pairs = all.length - distance;
      for (let i = 0; i < pairs; i++)
        cells[4 * Math.floor(4 * all[i]) + Math.floor(4 * all[i + distance])]++;
      expect(Math.max(...cells.map((count) => Math.abs((16 * count) / pairs - 1)))).toBeLessThan(
        0.16,
      );
    }
  });
});
