import { beforeAll, expect, test } from 'vitest';
import { pagesFor, runPage } from '../../../docs/test/run-page.js';
import { describeOnGpu } from '../../gpu.js';
import { folderWith, runNode } from '../../support.js';
import { buildExamples, built, earlierScripts, exampleNames } from '../programs.js';

const pages = pagesFor('real', earlierScripts);

// This runs without a GPU too, and so lets the hook run that removes the programs.
test('5ca6a6f has programs for a GPU', () => {
  expect([pages.length, exampleNames.length]).toEqual([21, 11]);
});

describeOnGpu('the docs of 5ca6a6f', () => {
  test.for(pages)('%s', async ([, blocks]) => {
    expect(await runPage(blocks, 'real')).toEqual([]);
  });
});

describeOnGpu('the examples of 5ca6a6f', () => {
  beforeAll(buildExamples);

  test.each(exampleNames)('%s passes its own check', (name) => {
    expect(runNode([built('run'), name])).toEqual({
      status: 0,
      stdout: expect.stringMatching(/(^|\n)Checked .*\.$/),
      stderr: '',
    });
  });

  test('the fractal passes its own check', () => {
    const result = runNode([built('start')], { cwd: folderWith() });
    expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('match the CPU') });
  });
});
