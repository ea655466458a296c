import * as fft from '@cuda-ts/bindings/cufft';
import { expect, test } from 'vitest';
import { printed, runScriptAsync, thrownBy } from '../../../../test/support.js';
import { describeLibrary, expectFloats, floats, untilTestEnds, zeros } from './math.js';

const { CUDA_C_32F: C32 } = fft.cudaDataType;

describeLibrary('cufft', () => {
  test("transforms a batch, in the caller's work area", async () => {
    const plan = untilTestEnds(await fft.cufftCreate.async(), fft.cufftDestroy);
    fft.cufftSetAutoAllocation(plan, 0);
    const size = await fft.cufftXtMakePlanMany.async(
      plan,
      [2],
      null,
      1,
      2,
      C32,
      null,
      1,
      2,
      C32,
      2,
      C32,
    );
    expect(fft.cufftGetSize(plan)).toBe(size);
    fft.cufftSetWorkArea(plan, zeros(size));
    const data = floats(1, 2, 3, 4, 5, 0, 1, 1);
    await fft.cufftXtExec.async(plan, data, data, fft.CUFFT_FORWARD);
    expectFloats(data, [4, 6, -2, -2, 6, 1, 4, -1]);
  });

  test('reads strided real input', () => {
    const plan = untilTestEnds(fft.cufftCreate(), fft.cufftDestroy);
    fft.cufftMakePlanMany64(plan, [4], [4], 2, 8, [3], 1, 3, fft.cufftType.CUFFT_R2C, 1);
    const spectrum = zeros(24);
    fft.cufftExecR2C(plan, floats(1, 9, 2, 9, 3, 9, 4, 9), spectrum);
    expectFloats(spectrum, [10, 0, -2, 2, -2, 0]);
  });

  test('names a status', () => {
    const plan = () => fft.cufftPlan1d(-1, fft.cufftType.CUFFT_C2C, 1);
    expect(thrownBy(plan)).toMatchObject({ name: 'CudaError', code: 'CUFFT_INVALID_SIZE' });
  });

  test('the plans that a terminated worker owned are destroyed, and no others', async () => {
    const inWorker = `
      const { owned } = require('@cuda-ts/bindings');
      const cu = require('@cuda-ts/bindings/driver');
      const fft = require('@cuda-ts/bindings/cufft');
      const { parentPort, workerData } = require('node:worker_threads');
      cu.cuCtxSetCurrent(workerData);
      owned(fft.cufftPlan1d).async(1024, 41, 1).then((first) => {
        parentPort.postMessage([first, fft.cufftPlan1d(1024, 41, 1)]);
        setInterval(() => {}, 1000);
      });`;
    const script = `
      import { once } from 'node:events';
      import { setTimeout } from 'node:timers/promises';
      import { Worker } from 'node:worker_threads';
      import * as cu from '@cuda-ts/bindings/driver';
      import * as fft from '@cuda-ts/bindings/cufft';
      import { flushEndedWorkers } from '@cuda-ts/bindings/support';
      cu.cuInit(0);
      const context = cu.cuDevicePrimaryCtxRetain(cu.cuDeviceGet(0));
      cu.cuCtxSetCurrent(context);
      const options = { eval: true, execArgv: [], workerData: context };
      const worker = new Worker(${JSON.stringify(inWorker)}, options);
      const [plans] = await once(worker, 'message');
      const state = (plan) => {
        try {
          return fft.cufftGetSize(plan), 'alive';
        } catch (error) {
          return error.code;
        }
      };
      const before = plans.map(state);
      await worker.terminate();
      for (let i = 0; i < 500 && !flushEndedWorkers(true); i++) await setTimeout(10);
      console.log(before.join(), plans.map(state).join());`;
    expect(await runScriptAsync(script)).toEqual(printed('alive,alive CUFFT_INVALID_PLAN,alive'));
  });
});
