import type { Device, ObjectCode } from '@cuda-ts/core';
import type { CaseName, Contender } from './contender.js';

/** The public API, used as the README does, with every check on. */
export async function startCudaTs(device: Device, code: ObjectCode): Promise<Contender> {
  const [nothing, saxpy] = [code.getKernel('nothing'), code.getKernel('saxpy')];
  const stream = device.createStream();
  const n = 256;
  const x = await stream.upload(new Float32Array(n).fill(1));
  const y = stream.zeros(n, 'float32');

  const batches: Record<CaseName, (calls: number) => Promise<void> | void> = {
    launchNothing(calls): void {
      for (let i = 0; i < calls; i++) stream.launch(nothing, { grid: 1, block: 256 });
    },
    launchSaxpy(calls): void {
      for (let i = 0; i < calls; i++) stream.launch(saxpy, { grid: 1, block: 256 }, 1, x, y, n);
    },
    launchVaried(calls): void {
      for (let i = 0; i < calls; i++)
        stream.launch(saxpy, { grid: 1 + (i % 2), block: 256 }, 1, x, y, n);
    },
    async launchAndWait(calls): Promise<void> {
      for (let i = 0; i < calls; i++) {
        stream.launch(saxpy, { grid: 1, block: 256 }, 1, x, y, n);
        await stream.done();
      }
    },
  };
  return {
    async time(name, calls): Promise<number> {
      const start = performance.now();
      await batches[name](calls);
      const milliseconds = performance.now() - start;
      stream.sync();
      return (milliseconds * 1e6) / calls;
    },
    result: async () => (await stream.download(y))[0] ?? Number.NaN,
    close: () => stream.close(),
  };
}
