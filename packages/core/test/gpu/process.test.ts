import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed, root, runScript } from '../../../../test/support.js';
import { prelude } from './kernels.js';

describeOnGpu('a whole process', () => {
  test("runs the README's first example as it stands", () => {
    const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(root, 'README.md'), 'utf8'));
    expect(runScript(example)).toEqual(printed('Float32Array(3) [ 12, 24, 36 ]'));
  });

  test('learns of a kernel fault in every wait and every later call, and closes quietly', () => {
    const script = `${prelude}
      const other = device.createStream();
      const array = stream.zeros(1, 'int32');
      other.launch(code.getKernel('pause'), one, 5000);
      stream.launch(code.getKernel('pause'), one, 50);
      stream.launch(code.getKernel('set'), one, 16n, 1);
      const waits = [stream.done(), other.done(), stream.record().done(), stream.download(array)];
      const errors = (await Promise.allSettled(waits)).map(({ reason }) => reason);
      try { stream.launch(code.getKernel('set'), one, array, 1); } catch (error) { errors.push(error); }
      for (const each of [array, stream, other, code]) each.close();
      console.log(errors.length, ...new Set(errors.map((error) => error.code)), device.fault.code,
        errors.every((error) => error.cause === device.fault));`;
    expect(runScript(script)).toEqual(
      printed('5 ERR_CONTEXT_LOST CUDA_ERROR_ILLEGAL_ADDRESS true'),
    );
  });

  test('stays up for a pending wait, and then exits by itself', () => {
    const script = `${prelude}
      stream.launch(code.getKernel('pause'), one, 200);
      void stream.done().then(() => console.log('done'));`;
    expect(runScript(script)).toEqual(printed('done'));
  });

  test('keeps its exit code with work, waits, copies and a compile in flight', () => {
    const script = `${prelude}
      import { cuStreamSynchronize } from '@cuda-ts/bindings/driver';
      void device.createStream().upload(new Uint8Array(2 ** 28));
      stream.launch(code.getKernel('pause'), one, 2000);
      void stream.done();
      device.setCurrent();
      void cuStreamSynchronize.async(stream.handle);
      void new Program('#include <cooperative_groups.h>').compile();
      setTimeout(() => process.exit(7), 20);`;
    expect(runScript(script)).toEqual(printed('', 7));
  });

  test('keeps its exit code while the driver compiles PTX', () => {
    const script = `${prelude}
      const source = 'template <int N> __global__ void k(double* p) { *p = tgamma(*p + N); }';
      const nameExpressions = Array.from({ length: 40 }, (_, i) => 'k<' + i + '>');
      void (await new Program(source).compile('ptx', { nameExpressions })).load(device);
      setTimeout(() => process.exit(7), 30);`;
    expect(runScript(script, { CUDA_CACHE_DISABLE: '1' })).toEqual(printed('', 7));
  });

  test('shares the GPU among workers, and survives the end of one in mid-wait', () => {
    const worker = `${prelude}
      import { parentPort, workerData } from 'node:worker_threads';
      const out = stream.empty(1, 'int32');
      stream.launch(code.getKernel('pause'), one, workerData === 0 ? 1000 : 20);
      stream.launch(code.getKernel('set'), one, out, workerData * 11);
      const result = stream.download(out);
      parentPort.postMessage(workerData === 0 ? 'waiting' : (await result)[0]);`;
    const script = `
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const results = await Promise.all([0, 1, 2, 3].map(async (workerData) => {
        const worker = new Worker(${JSON.stringify(worker)}, { eval: true, workerData });
        const [message] = await once(worker, 'message');
        await worker.terminate();
        return message;
      }));
      console.log(results.join());`;
    expect(runScript(script)).toEqual(printed('waiting,11,22,33'));
  });

  test('reports no devices when they are hidden', () => {
    const script = `import { Device } from '@cuda-ts/core';
      try { Device.get(); } catch (error) { console.log(Device.count(), error.code); }`;
    expect(runScript(script, { CUDA_VISIBLE_DEVICES: '' })).toEqual(
      printed('0 CUDA_ERROR_NO_DEVICE'),
    );
  });
});
