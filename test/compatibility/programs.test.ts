import { beforeAll, describe, expect, test } from 'vitest';
import { lacksFakes, pagesFor, runPage } from '../../docs/test/run-page.js';
import { declaring, onFakes } from '../../examples/test/support.js';
import { runNode } from '../support.js';
import { buildExamples, built, earlierScripts, exampleNames, tree } from './programs.js';

describe.each(['none', 'fake'] as const)('the docs of 5ca6a6f, with the driver: %s', (driver) => {
  test.for(pagesFor(driver, earlierScripts))('%s', async ([, blocks], { skip }) => {
    skip(lacksFakes(blocks), 'Its fake libraries need the headers');
    expect(await runPage(blocks, driver)).toEqual([]);
  });
});

describe('the examples of 5ca6a6f, on the fake driver', () => {
  beforeAll(buildExamples);

  // The fake runs no kernel, so a program that gets to its own check fails that.
  test.for(exampleNames)('%s runs up to its check', (name, { skip }) => {
    skip(name === '11-monitoring' && !process.env.CUDA_TS_TEST_HEADERS, 'It needs the fake NVML');
    const env = { ...onFakes, ...declaring(name, tree) };
    const { status, stdout, stderr } = runNode([built('run'), name], { env });
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringContaining('Mismatch: '),
    });
    expect(stdout).not.toMatch(/"violations":\["/);
  });
});
