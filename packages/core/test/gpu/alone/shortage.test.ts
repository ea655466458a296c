import { cuMemGetInfo } from '@cuda-ts/bindings/driver';
import { Device, DeviceMemoryResource, Program, VirtualMemoryResource } from '@cuda-ts/core';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../../test/gpu.js';
import { pattern, printed, runNode, thrownBy } from '../../../../../test/support.js';
import { kernels, one, prelude } from '../kernels.js';

describeOnGpu('when memory is short', () => {
  let device, code, stream, other;
  const run = (on, name, ...args) => on.launch(code.getKernel(name), one, ...args);

  beforeAll(async () => {
    device = Device.get();
    code = await new Program(kernels).compile();
    await code.load(device);
    [stream, other] = [device.createStream(), device.createStream()];
  });

  test('memory that two busy streams hold is reclaimed when there is no other', async () => {
    const third = device.createStream();
    const size = Math.floor((0.6 * device.properties.totalMemory) / 4);
    const [first, out] = [stream.empty(size, 'int32'), stream.zeros(1, 'int32')];
    run(stream, 'set', first, 5);
    await stream.done();
    for (const each of [stream, third]) run(each, 'pause', 300);
    for (const each of [stream, third]) run(each, 'copyOne', out, first);
    first.close();
    using second = other.empty(size, 'int32');
    run(other, 'set', second, 6);
    expect(await other.download(second.slice(0))).toEqual(Int32Array.of(6));
    expect(await third.download(out)).toEqual(Int32Array.of(5));
  });

  test.each([1, 2])(
    'asking for %i times the memory fails, and leaves it to others',
    async (times) => {
      const { totalMemory } = device.properties;
      device.setCurrent();
      const before = cuMemGetInfo().free;
      expect(thrownBy(() => stream.allocate(times * totalMemory))).toMatchObject({
        code: 'CUDA_ERROR_OUT_OF_MEMORY',
        message: expect.stringMatching(new RegExp(`${times * totalMemory} bytes.*close\\(\\)`)),
      });
      expect(cuMemGetInfo().free).toBeGreaterThan(before / 2);
      expect(await stream.download(stream.zeros(2, 'int32'))).toEqual(Int32Array.of(0, 0));
    },
  );

  test('what a pool keeps is given up for virtual memory', async () => {
    const size = Math.floor(0.6 * device.properties.totalMemory);
    stream.allocate(size).close();
    await stream.done();
    using buffer = stream.allocate(size, { resource: new VirtualMemoryResource(device) });
    await stream.upload(pattern(8), { into: buffer.slice(-8) });
    expect(await stream.download(buffer.slice(size - 8))).toEqual(pattern(8));
  });

  test.each([0.4, 0.002])('a loop drops ten times the memory in shares of %d', (share) => {
    new DeviceMemoryResource(device).trim();
    const script = `${prelude}
      const other = device.createStream();
      const size = Math.floor((${share} * device.properties.totalMemory) / 4);
      const out = stream.zeros(1, 'int32');
      let wrong = 0;
      for (let i = 0; i < ${10 / share}; i++) {
        const array = stream.empty(size, 'int32');
        stream.launch(code.getKernel('set'), one, array.slice(-1), i);
        other.wait(stream);
        other.launch(code.getKernel('copyOne'), one, out, array.slice(-1));
        if ((await other.download(out))[0] !== i) wrong++;
      }
      console.log(wrong);`;
    expect(runNode(['--input-type=module', '--eval', script])).toEqual(printed('0'));
  });
});
