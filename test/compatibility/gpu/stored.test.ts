import { Device } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../gpu.js';
import { apply, loadable } from '../stored.js';

describeOnGpu('code that 5ca6a6f stored', () => {
  test.for(Object.keys(loadable))('computes, from its %s', async (kind, { skip }) => {
    const device = Device.get();
    skip(kind === 'cubin' && device.arch !== 'sm_90', 'It is for sm_90');
    using stream = device.createStream();
    const values = await apply(stream, await loadable[kind]());
    expect(await stream.download(values)).toEqual(Float32Array.of(112, 214, 116));
  });
});
