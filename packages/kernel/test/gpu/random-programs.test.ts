import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { casesOf, families, seeds } from '../random/families.js';
import { differenceFromV8 } from '../runner/compare.js';
import { runOnGpu } from '../runner/on-gpu.js';

describeOnGpu('random programs', () => {
  test.concurrent.each(seeds.flatMap((seed) => families.map((each) => [each.name, seed, each])))(
    "of %s give V8's results, for seed %i",
    async (_, seed, family) => {
      const differences = [];
      for (const each of casesOf(family, seed)) {
        differences.push(
          runOnGpu(each).then(
            (result) => differenceFromV8(each, result),
            (error) => `${each.name} threw ${error.stack}`,
          ),
        );
        // Kernels compile while the next ones are made.
        await setImmediate();
      }
      expect((await Promise.all(differences)).filter(Boolean).join('\n\n')).toBe('');
    },
  );
});
