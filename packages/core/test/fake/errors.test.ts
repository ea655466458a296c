import { cuCtxGetCurrent, CUresult } from '@cuda-ts/bindings/driver';
import {
  CompileError,
  CudaError,
  Device,
  DeviceMemoryResource,
  Program,
  VirtualMemoryResource,
} from '@cuda-ts/core';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { changesSince, takeCensus } from '../../../../test/census.js';
import { fake } from '../../../../test/fake.js';
import { printed, rejectionOf, runScript, thrownBy } from '../../../../test/support.js';

const [device, second] = Device.all();
const stream = device.createStream();

function warnings() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

test("a driver's failure has its name, its number and its own words, thrown or rejected", async () => {
  fake.fail('cuStreamSynchronize', CUresult.CUDA_ERROR_OPERATING_SYSTEM);
  fake.fail('cuEventQuery', CUresult.CUDA_ERROR_OPERATING_SYSTEM);
  const errors = {
    cuStreamSynchronize: thrownBy(() => stream.sync()),
    cuEventQuery: await rejectionOf(stream.done()),
  };
  for (const [call, error] of Object.entries(errors)) {
    expect(error).toBeInstanceOf(CudaError);
    expect(error).toMatchObject({
      code: 'CUDA_ERROR_OPERATING_SYSTEM',
      status: 304,
      library: 'driver',
      call,
      message: `${call} failed with CUDA_ERROR_OPERATING_SYSTEM (said by the fake driver).`,
    });
  }
  expect(device.fault).toBeUndefined();
});

test.each([
  [CudaError, 'CUDA_ERROR_OUT_OF_MEMORY', () => stream.allocate(2 ** 40)],
  [CompileError, 'ERR_COMPILE', () => new Program('nonsense').compileSync()],
  [TypeError, 'ERR_INVALID_ARG_TYPE', () => stream.allocate('1')],
  [RangeError, 'ERR_OUT_OF_RANGE', () => stream.allocate(-1)],
])('%o is the class of %s, which leaves all as it was', (type, code, action) => {
  second.setCurrent();
  const [before, context] = [takeCensus(), cuCtxGetCurrent()];
  const error = thrownBy(action);
  expect([error.constructor, error.code]).toEqual([type, code]);
  expect([changesSince(before), cuCtxGetCurrent()]).toEqual([{}, context]);
});

describe('a clean-up that fails', () => {
  const allocate = (resource?) => stream.allocate(1, { resource });
  const load = () => {
    const code = new Program('__global__ void k() {}').compileSync();
    stream.launch(code.getKernel('k'), { grid: 1, block: 1 });
    return code;
  };
  const owners = [
    ['cuMemFreeAsync', allocate],
    ['cuMemFree', () => allocate(new DeviceMemoryResource(device, { pooled: false }))],
    ['cuMemUnmap', () => allocate(new VirtualMemoryResource(device))],
    ['cuMemPoolDestroy', () => new DeviceMemoryResource(device, {})],
    ['cuStreamDestroy', () => device.createStream()],
    ['cuLibraryUnload', load],
  ];

  function close(call, make, status) {
    const [owner, seen] = [make(), warnings()];
    fake.fail(call, status);
    owner.close();
    return [owner.closed, fake.takeCalls().includes(call), ...seen];
  }
  const warningOf = (call) => [
    expect.stringContaining(`${call} failed with CUDA_ERROR_UNKNOWN`),
    { type: 'CudaWarning', code: 'ERR_CUDA_CLEAN_UP' },
  ];

  test.each(owners)('in %s is a warning', (call, make) => {
    expect(close(call, make, 999)).toEqual([true, true, warningOf(call)]);
  });

  test('in cuEventDestroy is a warning', () => {
    const call = 'cuEventDestroy';
    expect(close(call, () => stream.record(), 999)).toEqual([true, true, warningOf(call)]);
  });

  test.each(owners)('in %s is silent if the driver is shutting down', (call, make) => {
    expect(close(call, make, CUresult.CUDA_ERROR_DEINITIALIZED)).toEqual([true, true]);
  });

  test('does not hide the error that led to it', () => {
    const seen = warnings();
    fake.fail('cuMemsetD8Async', CUresult.CUDA_ERROR_OPERATING_SYSTEM);
    fake.fail('cuMemFreeAsync', 999);
    expect(thrownBy(() => stream.zeros(1, 'int8')).call).toBe('cuMemsetD8Async');
    expect(seen).toEqual([warningOf('cuMemFreeAsync')]);
  });
});

test("a peer's fault neither keeps memory nor makes its closing loud", () => {
  const script = `
    import { setTimeout } from 'node:timers/promises';
    import { fake } from './test/fake-driver/load.mjs';
    import { Device, DeviceMemoryResource } from '@cuda-ts/core';
    const [near, far] = Device.all().map((device) => device.createStream());
    const resource = new DeviceMemoryResource(near.device, {});
    resource.peers = [far.device];
    const [early, late] = [1, 2].map(() => near.allocate(1, { resource }));
    fake.hold(far.handle);
    for (const each of [early, late]) far.use(each);
    early.close();
    fake.fault(1, 700);
    late.close();
    for (let i = 0; i < 500 && fake.live('allocations') > 0; i++) await setTimeout(10);
    console.log(fake.live('allocations'), near.device.fault, far.device.fault.code);`;
  expect(runScript(script)).toEqual(printed('0 undefined CUDA_ERROR_ILLEGAL_ADDRESS'));
});

test("another device's fault is not taken for ours, as a library's error or an abort's reason", () => {
  const script = `
    import { fake } from './test/fake-driver/load.mjs';
    import { cuCtxSynchronize } from '@cuda-ts/bindings/driver';
    import { Device } from '@cuda-ts/core';
    const [near, far] = Device.all().map((device) => device.createStream());
    fake.fault(1, 700);
    const controller = new AbortController();
    const { signal } = controller;
    const uploading = near.upload(new Float64Array(4), { dtype: 'float32', signal });
    try {
      near.enqueue(() => [far.device.setCurrent(), cuCtxSynchronize()]);
    } catch (error) {
      controller.abort(error);
    }
    console.log(await uploading.catch((error) => error.code), near.device.fault);`;
  expect(runScript(script)).toEqual(printed('CUDA_ERROR_ILLEGAL_ADDRESS undefined'));
});
