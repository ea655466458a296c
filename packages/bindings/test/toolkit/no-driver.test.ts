import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findDriver, findLibrary } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { folderWith, runScript } from '../../../../test/support.js';

const stub = join(dirname(findLibrary('nvrtc').path), 'stubs/libcuda.so');
const nvmlStub = join(
  process.env.CUDA_TS_TEST_HEADERS?.split(':').at(-1) ?? '',
  '../lib/stubs/libnvidia-ml.so',
);

/** The last line that is printed: some of NVIDIA's libraries print their own before it. */
function failureOf(library, call, files = {}) {
  const script = `
    import * as api from '@cuda-ts/bindings/${library}';
    try { api.${call}; } catch (error) { console.log('\\n' + error.code, error.message.split('\\n')[0], error.cause?.code); }`;
  return runScript(script, { LD_LIBRARY_PATH: folderWith(files) })
    .stdout.split('\n')
    .at(-1);
}

describe.skipIf(findDriver())('without a driver', () => {
  test.each([
    ['driver', 'cuInit(0)', /^ERR_CUDA_NOT_FOUND The NVIDIA driver \(libcuda.so.1\) was not found/],
    ['nvml', 'nvmlInit()', /^ERR_CUDA_NOT_FOUND The NVIDIA driver \(libnvidia-ml.so.1\) was not/],
    [
      'runtime',
      'cudaGetDeviceCount()',
      /^cudaErrorInsufficientDriver .*no NVIDIA driver.*ERR_CUDA_NOT_FOUND$/,
    ],
    ['cufile', 'cuFileDriverOpen()', /^ERR_CUDA_NOT_FOUND The NVIDIA driver \(libcuda.so.1\)/],
  ])('%s says so at the call', (library, call, message) => {
    expect(failureOf(library, call)).toMatch(message);
  });
});

describe.runIf(existsSync(stub) && !findDriver())("NVIDIA's stub, installed as the driver", () => {
  test.each([
    ['driver', 'cuInit(0)', /^CUDA_ERROR_STUB_LIBRARY .*stub, which is only for linking/],
    ['runtime', 'cudaGetDeviceCount()', /^cudaError\w+ .*stub, which is only for linking/],
    ['cufile', 'cuFileDriverOpen()', /^CUDA_ERROR_STUB_LIBRARY .*stub, which is only for linking/],
  ])('is called a stub by %s', (library, call, message) => {
    expect(failureOf(library, call, { 'libcuda.so.1': readFileSync(stub) })).toMatch(message);
  });

  test('has no devices', () => {
    const script = `import { Device } from '@cuda-ts/core'; console.log(Device.count());`;
    const LD_LIBRARY_PATH = folderWith({ 'libcuda.so.1': readFileSync(stub) });
    expect(runScript(script, { LD_LIBRARY_PATH }).stdout).toBe('0');
  });
});

test.runIf(existsSync(stub) && findDriver())(
  'a real driver is used, though a stub comes before it',
  () => {
    const script = `import { cuInit, cuDeviceGetCount } from '@cuda-ts/bindings/driver';
    cuInit(0); console.log(cuDeviceGetCount() > 0);`;
    const LD_LIBRARY_PATH = `${folderWith({ 'libcuda.so.1': readFileSync(stub) })}:${dirname(findDriver().path)}`;
    expect(runScript(script, { LD_LIBRARY_PATH }).stdout).toBe('true');
  },
);

test.runIf(existsSync(nvmlStub) && !findDriver())("NVML's stub is called a stub", () => {
  expect(failureOf('nvml', 'nvmlInit()', { 'libnvidia-ml.so.1': readFileSync(nvmlStub) })).toMatch(
    /^NVML_ERROR_DRIVER_NOT_LOADED .*NVIDIA's stub/,
  );
});
