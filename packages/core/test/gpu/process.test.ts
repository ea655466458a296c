import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed, root, runScript } from '../../../../test/support.js';

describeOnGpu('a whole process', () => {
  test("runs the README's first example as it stands", () => {
    const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(root, 'README.md'), 'utf8'));
    expect(runScript(example)).toEqual(printed('Float32Array(3) [ 12, 24, 36 ]'));
  });

  test('reports no devices when they are hidden', () => {
    const script = `import { Device } from '@cuda-ts/core';
      try { Device.get(); } catch (error) { console.log(Device.count(), error.code); }`;
    expect(runScript(script, { CUDA_VISIBLE_DEVICES: '' })).toEqual(
      printed('0 CUDA_ERROR_NO_DEVICE'),
    );
  });
});
