import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed, runScriptAsync } from '../../../../test/support.js';
import { everything, prelude } from './kernels.js';

/** A pause comes first, so that the waits begin before the fault. */
const plant = (launch) => `
  stream.launch(code.getKernel('pause'), one, 300);
  ${launch};`;
const illegalAddress = `stream.launch(code.getKernel('set'), one, 16n, 1)`;

describeOnGpu('a kernel fault', () => {
  test.concurrent.for([
    ['ILLEGAL_ADDRESS', illegalAddress],
    ['MISALIGNED_ADDRESS', `stream.launch(code.getKernel('set'), one, array.address + 1n, 1)`],
    ['LAUNCH_FAILED', `trapping.launch(stream)`],
  ])(
    '%s rejects every wait and later call, and closing is quiet',
    async ([name, launch], { expect }) => {
      const script = `${prelude} ${everything}
      const unloaded = core.ObjectCode.deserialize(code.serialize());
      const trapping = stream.capture((c) => void c.launch(code.getKernel('trap'), one)).instantiate();
      const large = stream.zeros(2 ** 22, 'int32');
      // Taking the first block for staging can outlast the pause.
      await stream.download(array);
      ${plant(launch)}
      other.wait(stream);
      graph.launch(other);
      const reached = stream.record();
      const waits = [
        stream.done(), other.done(), reached.done(), other.record(sharedEvent).done(),
        stream.download(array), other.download(large), stream.upload(new Uint8Array(2 ** 24)),
        stream.share(arrays[2]), unloaded.load(device),
      ];
      const errors = (await Promise.allSettled(waits)).map(({ reason }) => reason);
      const calls = [
        () => stream.launch(code.getKernel('set'), one, array, 1), () => other.sync(),
        () => reached.isDone, () => stream.allocate(1), () => device.createStream(),
        () => graph.launch(stream), () => definition.instantiate(),
      ];
      for (const call of calls) try { errors.push(call()); } catch (error) { errors.push(error); }
      for (const each of [...open, unloaded, trapping, large, reached]) each.close();
      const odd = errors.flatMap((error, i) =>
        error?.code === 'ERR_CONTEXT_LOST' && error.cause === device.fault ? [] : [[i, error]]);
      console.log(odd, device.fault.code);
      await new Promise((resolve) => setTimeout(resolve, 120));`;
      expect(await runScriptAsync(script)).toEqual(printed(`[] CUDA_ERROR_${name}`));
    },
  );

  test.concurrent.for([
    ['before it happens', ''],
    ['before anyone has noticed it', `try { cuStreamSynchronize(handle); } catch {}`],
  ])('leaves closing quiet %s', async ([, wait], { expect }) => {
    const script = `${prelude} ${everything}
      import { cuStreamSynchronize } from '@cuda-ts/bindings/driver';
      const [{ handle }, last] = [stream, device.createStream()];
      device.setCurrent();
      ${plant(illegalAddress)}
      last.wait(stream);
      ${wait}
      for (const each of open) each.close();
      await last.done().catch((error) => console.log(error.code, error.cause.code));
      await new Promise((resolve) => setTimeout(resolve, 120));`;
    expect(await runScriptAsync(script)).toEqual(
      printed('ERR_CONTEXT_LOST CUDA_ERROR_ILLEGAL_ADDRESS'),
    );
  });

  test.concurrent("rejects a worker's wait too", async ({ expect }) => {
    const worker = `${prelude}
      import { parentPort } from 'node:worker_threads';
      stream.launch(code.getKernel('waitAt'), one, stream.zeros(1, 'int32'));
      const wait = stream.done();
      parentPort.postMessage('waiting');
      await wait.catch((error) => parentPort.postMessage(error.code));
      stream.close();`;
    const script = `${prelude}
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
      await once(worker, 'message');
      ${illegalAddress};
      console.log(...await once(worker, 'message'));`;
    expect(await runScriptAsync(script)).toEqual(printed('ERR_CONTEXT_LOST'));
  });
});
