import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed, runScript } from '../../../../test/support.js';

describeOnGpu('a whole process', () => {
  test('reports no devices when they are hidden', () => {
    const script = `import { Device } from '@cuda-ts/core';
      try { Device.get(); } catch (error) { console.log(Device.count(), error.code); }`;
    expect(runScript(script, { CUDA_VISIBLE_DEVICES: '' })).toEqual(
      printed('0 CUDA_ERROR_NO_DEVICE'),
    );
  });
});
