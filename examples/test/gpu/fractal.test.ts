import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../test/gpu.js';
import { folderWith, root, runNode } from '../../../test/support.js';

describeOnGpu('npm start', () => {
  test('renders the fractal, checks it and writes it', () => {
    const cwd = folderWith();
    expect(runNode([join(root, 'examples/dist/start.js')], { cwd })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('1002 sample pixels match the CPU'),
    });
    const { width, height, data } = PNG.sync.read(readFileSync(join(cwd, 'fractal.png')));
    expect([width, height]).toEqual([1600, 1000]);
    expect(new Set(new Uint32Array(new Uint8Array(data).buffer)).size).toBeGreaterThan(300);
  });
});
