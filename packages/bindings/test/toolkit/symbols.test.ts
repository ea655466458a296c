import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import * as rtc from '@cuda-ts/bindings/nvrtc';
import * as runtime from '@cuda-ts/bindings/runtime';
import { findHeaders, findLibrary, selectToolkit } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import { releases } from '../../api/index.js';
import { planAll } from '../../codegen/plan/library.js';
import { installed } from '../../../../test/libraries.js';
import { hasRelease } from '../release.js';

const { major, version } = selectToolkit();
const [productHeaders, devHeaders, headers] =
  process.env.CUDA_TS_TEST_HEADERS?.split(':').slice(-3) ?? [];

/** For the driver's libraries and those that are not installed, NVIDIA's stubs stand in: they export the same names. */
function fileOf({ file, devPackage, productPackage }) {
  if (productPackage) return join(productHeaders, `../lib/lib${file}.so`);
  if (devPackage) return installed(file) ?? join(devHeaders, `../lib/stubs/lib${file}.so`);
  if (file === 'cuda') return join(findHeaders('cudart').path, '../lib/stubs/libcuda.so');
  const besideHeaders = {
    nvml: 'stubs/libnvidia-ml.so',
    nvtx: 'libnvtx3interop.so',
    cupti: 'libcupti.so',
  }[file];
  return besideHeaders ? join(headers, '../lib', besideHeaders) : findLibrary(file).path;
}

describe.runIf(releases[major] === version && headers)('the real libraries', () => {
  const plans = planAll().filter((plan) => plan.major === major);

  test.each(plans.map((plan) => [plan.description.name, plan]))(
    '%s exports every symbol',
    (_, plan) => {
      const listing = execFileSync('nm', ['-D', '--defined-only', fileOf(plan.description)], {
        encoding: 'utf8',
        maxBuffer: Infinity,
      });
      const exported = new Set(listing.split(/[\s@]+/));
      const missing = plan.functions.filter(
        ({ symbols }) => !symbols.some((each) => exported.has(each)),
      );
      // The x86-64 stub leaves this one out.
      expect(
        missing.map(({ name }) => name).filter((name) => name !== 'cuEventCreateFromEGLSync'),
      ).toEqual([]);
    },
  );
});

test('the runtime loads, and tells its version without a driver', () => {
  const [, minor] = version.split('.').map(Number);
  expect(runtime.cudaRuntimeGetVersion()).toBe(major * 1000 + minor * 10);
  expect(runtime.cudaGetErrorName(2)).toBe('cudaErrorMemoryAllocation');
  expect(runtime.cudaCreateChannelDesc(8, 16, 32, 0, 2)).toEqual({
    x: 8,
    y: 16,
    z: 32,
    w: 0,
    f: 2,
  });
});

test.runIf(releases[major] !== version)('an older minor lacks only what came after it', () => {
  const later = hasRelease('13.0')
    ? () => rtc.nvrtcGetTileIRSize(1n)
    : () => rtc.nvrtcGetPCHHeapSize();
  expect(thrownBy(later)).toMatchObject({
    code: 'ERR_CUDA_FUNCTION_NOT_FOUND',
    message: expect.stringMatching(/is not in .*libnvrtc.*needs a newer release/),
  });
  expect(rtc.nvrtcVersion().major).toBe(major);
});
