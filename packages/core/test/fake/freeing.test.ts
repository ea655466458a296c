import { cuStreamCreate, cuStreamDestroy } from '@cuda-ts/bindings/driver';
import { Device, DeviceMemoryResource, PinnedMemoryResource } from '@cuda-ts/core';
import { expect, test, vi } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { thrownBy } from '../../../../test/support.js';
import { sweep } from '../../dist/context/release.js';
import { regionOf } from '../../dist/views/region.js';

const device = Device.get();
const stream = device.createStream();
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

function lent() {
  const backing = stream.allocate(64);
  const resource = { allocate: () => backing.address, deallocate: vi.fn() };
  return { array: stream.empty(4, 'int32', { resource }), freed: resource.deallocate };
}

test.each([
  ['close({ after })', (array, after) => array.close({ after })],
  [
    'the end of a hold',
    (array, after) => {
      const release = regionOf(array).device.retain();
      array.close();
      release(after.handle ?? after);
    },
  ],
])('%s waits for a foreign stream, and for a Stream of any device', async (_, close) => {
  device.setCurrent();
  const raw = cuStreamCreate(1);
  for (const after of [raw, device.createStream(), Device.get(1).createStream()]) {
    const { array, freed } = lent();
    fake.hold(after.handle ?? after);
    close(array, after);
    expect([array.closed, freed.mock.calls.length]).toEqual([true, 0]);
    fake.resume(after.handle ?? after);
    await eventually(() => expect(freed).toHaveBeenCalledOnce());
  }
  cuStreamDestroy(raw);
});

test('close() refuses a bare stream and unknown options, and serves as a listener', () => {
  const { array, freed } = lent();
  const wrong = [stream, stream.handle, { stream }, { after: 0 }, { after: 'x' }];
  expect(wrong.map((each) => thrownBy(() => array.close(each)).code)).toEqual([
    'ERR_INVALID_ARG_TYPE',
    'ERR_INVALID_ARG_TYPE',
    'ERR_UNSUPPORTED_OPTION',
    'ERR_OUT_OF_RANGE',
    'ERR_INVALID_ARG_TYPE',
  ]);
  expect(array.closed).toBe(false);
  const controller = new AbortController();
  controller.signal.addEventListener('abort', array.close.bind(array));
  controller.abort();
  expect(freed).toHaveBeenCalledOnce();
});

test('a pinned block is given back if the wait for its allocation fails', () => {
  using resource = new PinnedMemoryResource(device, { pooled: true });
  fake.fail('cuStreamSynchronize', 1);
  expect(thrownBy(() => stream.allocate(64, { resource })).code).toBe('CUDA_ERROR_INVALID_VALUE');
  expect(resource.attributes.used).toBe(0);
});

test('a pool is destroyed only after its last free has been synchronized', async () => {
  const own = Device.get().createStream();
  const resource = new DeviceMemoryResource(Device.get(), {});
  const buffer = own.allocate(16, { resource });
  fake.hold(own.handle);
  own.fill(buffer, 1);
  fake.takeCalls();
  buffer.close();
  resource.close();
  const order = () =>
    JSON.stringify(fake.takeCalls()).match(
      /cuMemFreeAsync|cuStreamSynchronize|cuMemPoolDestroy/g,
    ) ?? [];
  expect(order()).toEqual(['cuMemFreeAsync']);
  fake.resume(own.handle);
  const later = [];
  await vi.waitFor(() => {
    later.push(...order());
    expect(later).toContain('cuMemPoolDestroy');
  });
  expect(later[later.indexOf('cuMemPoolDestroy') - 1]).toBe('cuStreamSynchronize');
});

test('memory is freed in the end, however long events cannot be recorded', async () => {
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  const { array, freed } = lent();
  fake.hold(stream.handle);
  fake.fail('cuEventRecord', 2);
  array.close();
  for (let i = 0; i < 10; i++) {
    fake.fail('cuEventRecord', 2);
    sweep();
  }
  fake.clearFailures();
  fake.resume(stream.handle);
  await eventually(() => expect(freed).toHaveBeenCalledOnce());
  expect(warning).toHaveBeenCalledOnce();
  warning.mockRestore();
});

test('a stream that is closed cannot be borrowed, though it still has work', () => {
  const closing = device.createStream();
  const { handle } = closing;
  fake.hold(handle);
  closing.close();
  expect(thrownBy(() => device.borrowStream(handle)).code).toBe('ERR_CLOSED');
  fake.resume(handle);
});

test('a pool that a getter of the shape closes is not allocated from', () => {
  const resource = new DeviceMemoryResource(device, {});
  const shape = Object.defineProperty([4], 0, { get: () => (resource.close(), 4) });
  expect(thrownBy(() => stream.empty(shape, 'int32', { resource })).code).toBe('ERR_CLOSED');
});
