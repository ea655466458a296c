import { expect, test } from 'vitest';
import { describeOnGpu, lacksMathLibraries } from '../../../test/gpu.js';
import { needsMath, pagesFor, runPage } from '../run-page.js';

describeOnGpu("the docs' code", () => {
  test.for(pagesFor('real'))('%s', async ([, blocks], { skip }) => {
    skip(needsMath(blocks) && lacksMathLibraries(), 'A math library is missing');
    expect(await runPage(blocks, 'real')).toEqual([]);
  });
});
