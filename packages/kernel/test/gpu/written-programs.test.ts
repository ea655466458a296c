import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { differenceFromV8 } from '../runner/compare.js';
import { runOnGpu } from '../runner/on-gpu.js';
import { writtenCases } from '../written/cases.js';

describeOnGpu("a written program gives V8's results", () => {
  test.concurrent.each(writtenCases)('$name', async (each) => {
    expect(differenceFromV8(each, await runOnGpu(each))).toBe('');
  });
});
