import { Device } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed } from '../../../../test/support.js';
import { kernels, projectWith } from '../precompile.js';

describeOnGpu('kernels that were compiled ahead of time', () => {
  test('run with no toolkit, and still check their indices', () => {
    const { compile, run } = projectWith({ 'kernels.mjs': kernels });
    const archs = `sm_80,${Device.get().arch}`;
    expect(compile('kernels.mjs', '--arch', archs, '-q', '-o', 'built.mjs')).toEqual(printed(''));
    const script = `
      import { Device } from '@cuda-ts/core';
      import { Ball, lift, saxpy } from './built.mjs';
      const stream = Device.get().createStream();
      const [x, y] = [stream.uploadSync(Float32Array.of(1, 2, 3)), stream.uploadSync(Float32Array.of(10, 20))];
      const balls = stream.zeros(1, Ball);
      stream.launch(lift, { grid: 1, block: 1 }, balls, { class: 0, height: 2 });
      stream.launch(saxpy, { grid: 1, block: 32 }, 2, x, y);
      await stream.done().catch((error) => console.log(error.code));
      console.log(...stream.downloadSync(y), stream.downloadSync(balls).get(0).height);`;
    expect(run(script)).toEqual(printed('ERR_OUT_OF_BOUNDS\n12 24 2'));
  });
});
