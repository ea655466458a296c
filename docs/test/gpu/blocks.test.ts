import { expect, test } from 'vitest';
import { describeOnGpu, lacksMathLibraries } from '../../../test/gpu.js';
import { findNccl } from '../../../test/libraries.js';
import { needsMath, needsNccl, pagesFor, runPage } from '../run-page.js';

describeOnGpu("the docs' code", () => {
  test.for(pagesFor('real'))('%s', async ([, blocks], { skip }) => {
    skip(needsMath(blocks) && lacksMathLibraries(), 'A math library is missing');
    skip(needsNccl(blocks) && !findNccl(), 'NCCL is missing');
    expect(await runPage(blocks, 'real')).toEqual([]);
  });
});
