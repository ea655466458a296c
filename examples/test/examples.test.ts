// The compilers are real and the driver is fake. It runs no kernel, so every self-check must fail.
import { join } from 'node:path';
import { Program } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { textOf } from '../../test/shipped.js';
import { folderWith, root, runNode } from '../../test/support.js';
import { examples } from '../dist/catalogue.js';
import { declaring, onFakeMath, onFakeNccl, onFakes, runner } from './support.js';

const run = (name, env = {}) => runNode([runner, name], { env: { ...onFakes, ...env } });
const mismatch = /^Mismatch: .*$/;

/** The kernels that each launches before its check, and how often. */
const launches = {
  '01-vector-add': { add: 1 },
  '02-reduction': { reduce: 6 },
  '03-matrix-multiply': { multiply: 1 },
  '04-n-body': { accelerate: 50, advance: 50 },
  '05-image-service': { blur: 12 },
  '06-lto': { activate: 2 },
  '07-nvvm-ir': { ring: 1 },
  '08-raw-bindings': { scramble: 1 },
  '09-workers': { countSteps: 3 },
  '10-precompiled': { histogram: 1 },
  '12-library': { addSquares: 1, divide: 1 },
  '13-typescript': { saxpy: 1 },
  // Which other kernels these launch is up to @cuda-ts/compute.
  '14-monte-carlo': expect.objectContaining({ normal: 1 }),
  '15-group-by': expect.objectContaining({ reduce_segments: 1 }),
};

/** These call cuBLAS or cuFFT. What they launch is up to the packages. */
const callMath = examples
  .filter(({ library }) => library && library !== 'nccl')
  .map(({ name }) => name);

function countByName(symbols) {
  const counts = {};
  for (const symbol of symbols) {
    const [, length, rest = symbol] = /^_Z(\d+)(.*)/.exec(symbol) ?? [];
    const name = rest.slice(0, length);
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

test('every example is tested here, and linked from the manual', () => {
  expect(examples.map(({ name }) => name)).toEqual(
    [...Object.keys(launches), '11-monitoring', '19-k-means', ...callMath].toSorted(),
  );
  for (const { entry } of examples) {
    expect(textOf('docs/examples.md')).toContain(`(../examples/src/${entry}.ts)`);
  }
});

test.each(Object.keys(launches))('%s launches, and notices that nothing was computed', (name) => {
  const { stdout, ...ending } = run(name, declaring(name));
  // A child process has no runner to shorten its error.
  const message = name === '10-precompiled' ? /Mismatch: bin/ : mismatch;
  expect(ending).toEqual({ status: 1, stderr: expect.stringMatching(message) });
  const { launched, ...seen } = JSON.parse(stdout.replace('Fake driver: ', ''));
  expect(countByName(launched)).toEqual(launches[name]);
  expect(seen).toEqual({ hasCompiler: name !== '10-precompiled', violations: [] });
});

test.runIf(process.env.CUDA_TS_TEST_HEADERS).each(callMath)(
  '%s runs on the fake math libraries, and notices that nothing was computed',
  (name) => {
    const { stdout, ...ending } = runNode([runner, name], { cwd: folderWith(), env: onFakeMath });
    expect(ending).toEqual({ status: 1, stderr: expect.stringMatching(mismatch) });
    expect(JSON.parse(stdout.split('Fake driver: ')[1])).toMatchObject({ violations: [] });
  },
);

test.runIf(process.env.CUDA_TS_TEST_HEADERS)(
  '19-k-means runs 1 and 4 ranks on the fake NCCL, and notices that nothing was computed',
  () => {
    const { stdout, ...ending } = run('19-k-means', { ...onFakeNccl, TMPDIR: folderWith() });
    expect(ending).toEqual({ status: 1, stderr: expect.stringMatching(mismatch) });
    const ranks = Array.from(
      stdout.matchAll(/^\[(\d)\] Fake driver: (.*)$/gm),
      ([, rank, seen]) => {
        const { launched, violations } = JSON.parse(seen);
        return [rank, countByName(launched), violations];
      },
    );
    expect(ranks.toSorted(([a], [b]) => a - b)).toEqual(
      ['0', '0', '1', '2', '3'].map((rank) => [rank, { assign: 10, recentre: 10 }, []]),
    );
  },
);

test.runIf(process.env.CUDA_TS_TEST_HEADERS)(
  '11-monitoring reads the fake NVML, and notices that the fake driver has other memory',
  () => {
    expect(run('11-monitoring')).toEqual({
      status: 1,
      stderr: expect.stringMatching(mismatch),
      stdout: expect.stringMatching(/allocated: 6000 MiB used, \d+ % busy, \d+ °C, \d+ W$/),
    });
  },
);

test("the precompiled example's declaration is of what the command generates", () => {
  const kernel = Program.fromFile(join(root, 'examples/kernels/histogram.cu'), { arch: 'sm_90' })
    .compileSync()
    .getKernel('histogram');
  const types = kernel.parameters.map(({ type }) => `'${type}'`).join(', ');
  expect(textOf('examples/src/10-precompiled/kernels.d.ts')).toContain(`[${types}]`);
});
