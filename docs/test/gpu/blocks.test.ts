import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../test/gpu.js';
import { pagesFor, runPage } from '../run-page.js';

describeOnGpu("the docs' code", () => {
  test.for(pagesFor('real'))('%s', async ([, blocks]) => {
    expect(await runPage(blocks, 'real')).toEqual([]);
  });
});
