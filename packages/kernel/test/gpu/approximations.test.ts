import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { runOnGpu } from '../runner/on-gpu.js';
import { measure } from '../written/approximations.js';

const mostUlps = { float64: 4, float32: 5 };

describeOnGpu('approximate functions', () => {
  describe.each(Object.entries(mostUlps))('in %s', (precision, most) => {
    let measured;
    beforeAll(async () => {
      measured = await measure(precision, runOnGpu);
    });

    test(`are within ${most} ulps of V8's`, () => {
      console.table(measured.distances);
      expect(measured.distances.filter(({ ulps }) => ulps > most)).toEqual([]);
    });

    test('are exact at special values, and at whole powers, roots and logarithms', () => {
      expect(measured.inexact).toEqual([]);
    });
  });
});
