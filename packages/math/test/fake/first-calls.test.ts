// What a process loads once, and a blocking call may leave unloaded.
import { choleskySync, eigh } from '@cuda-ts/math';
import { expect, test, vi } from 'vitest';
import { close, fake, newStream } from './machine.js';

test("a solver that follows a blocking one loads core's copy kernels without blocking", async () => {
  const stream = newStream();
  using a = stream.zeros([40, 40], 'float32');
  choleskySync(stream, a).close();
  const { defaultStream } = stream.device;
  const load = defaultStream.loadCopyKernels.bind(defaultStream);
  using _ = vi.spyOn(defaultStream, 'loadCopyKernels').mockImplementation(async (options) => {
    await load(options);
    fake.takeCalls();
  });
  fake.takeCalls();
  close(await eigh(stream, a));
  expect(fake.takeCalls()).not.toContain('cuLibraryLoadData');
});
