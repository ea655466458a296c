import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { printed, root, runNode } from '../../../test/support.js';

test('requiring the system entry point opens no library and no addon', () => {
  const script = `
    const { SystemDevice, CudaProcess } = require('@cuda-ts/core/system');
    const maps = require('node:fs').readFileSync('/proc/self/maps', 'utf8');
    console.log(typeof SystemDevice, new CudaProcess(5), /libnvidia|libcuda|cuda1.\\.node/.test(maps));`;
  expect(runNode(['--no-warnings', '--eval', script])).toEqual(
    printed('function CudaProcess 5 false'),
  );
});

test.each(['index.js', 'cli/main.js'])("core's %s does not import it up front", (entry) => {
  const { inputs } = buildSync({
    absWorkingDir: join(root, 'packages/core/dist'),
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    metafile: true,
    write: false,
  }).metafile;
  const reached = new Set([entry]);
  for (const file of reached) {
    for (const { path, kind } of inputs[file]?.imports ?? []) {
      if (kind === 'import-statement') reached.add(path);
    }
  }
  expect(reached).toContain('common/errors.js');
  expect([...reached].filter((path) => /^system\/|nvml/.test(path))).toEqual([]);
});
