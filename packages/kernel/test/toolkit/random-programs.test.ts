import { describe, expect, test } from 'vitest';
import { casesOf, families, seeds } from '../random/families.js';
import { differenceFromV8 } from '../runner/compare.js';
import { runOnHost } from '../runner/on-host.js';

describe.each(families)('random programs of $name', (family) => {
  test.each(seeds)("give V8's results on the host, and few are refused, for seed %i", (seed) => {
    const refusals = [];
    const cases = [...casesOf(family, seed, refusals)];
    const results = runOnHost(cases);
    const differences = cases.map((each, i) => differenceFromV8(each, results[i]));
    expect(differences.filter(Boolean).join('\n\n')).toBe('');
    const most = family.refused * family.kernels * family.size;
    expect(refusals.length, refusals.slice(0, 10).join('\n\n')).toBeLessThanOrEqual(most);
  });
});
