import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findLibrary } from '@cuda-ts/pathfinder';
import { expect, test } from 'vitest';
import { folderWith, runScript } from '../../../../test/support.js';

const stub = join(dirname(findLibrary('nvrtc').path), 'stubs/libcuda.so');

test.skipIf(!existsSync(stub))("NVIDIA's stub, installed as the driver, is called a stub", () => {
  const script = `
    import { cuInit } from '@cuda-ts/bindings/driver';
    import { Device } from '@cuda-ts/core';
    try { cuInit(0); } catch (error) { console.log(Device.count(), error.code, error.message); }`;
  const LD_LIBRARY_PATH = folderWith({ 'libcuda.so.1': readFileSync(stub) });
  expect(runScript(script, { LD_LIBRARY_PATH }).stdout).toMatch(
    /^0 CUDA_ERROR_STUB_LIBRARY .*stub, which is only for linking/,
  );
});
