import { expect, test } from 'vitest';
import { loadedBy } from '../../../test/shipped.js';
import { printed, runNode } from '../../../test/support.js';

test('requiring the system entry point opens no library and no addon', () => {
  const script = `
    const { SystemDevice, CudaProcess } = require('@cuda-ts/core/system');
    const maps = require('./test/platform.mjs').loadedFiles().join();
    console.log(typeof SystemDevice, new CudaProcess(5), /libnvidia|libcuda|cuda1.\\.node/.test(maps));`;
  expect(runNode(['--no-warnings', '--eval', script])).toEqual(
    printed('function CudaProcess 5 false'),
  );
});

test('the command does not load it up front', () => {
  const loaded = loadedBy(`import './packages/core/dist/cli/main.js'`);
  expect(loaded).toContain('core/cli');
  expect(loaded.filter((file) => /system|nvml/.test(file))).toEqual([]);
});
