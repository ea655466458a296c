import { expect, test } from 'vitest';
import { differenceFromV8 } from '../runner/compare.js';
import { compile } from '../runner/on-gpu.js';
import { runOnHost } from '../runner/on-host.js';
import { measure } from '../written/approximations.js';
import { writtenCases } from '../written/cases.js';

test("written programs give V8's results on the host", () => {
  const results = runOnHost(writtenCases);
  const differences = writtenCases.map((each, i) => differenceFromV8(each, results[i]));
  expect(differences.filter(Boolean).join('\n\n')).toBe('');
});

test.concurrent.each(writtenCases)('NVRTC compiles the case: $name', async (each) => {
  expect((await compile(each, 'sm_90')).parameters).not.toHaveLength(0);
});

test.each(['float64', 'float32'])(
  "in %s, Math is close to V8's with the host's library",
  async (precision) => {
    const { distances, inexact } = await measure(precision, async (each) => {
      await compile(each, 'sm_90');
      return runOnHost([each])[0];
    });
    expect(distances.filter(({ ulps }) => ulps > 4)).toEqual([]);
    expect(inexact).toEqual([]);
  },
);
