import { CUdevice_attribute } from '@cuda-ts/bindings/driver';
import { Device, Program } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { thrownBy } from '../../../../test/support.js';

const kernel = new Program('extern "C" __global__ void k(int) {}').compileSync().getKernel('k');
fake.declareKernel('k', [4]);
const [device, older] = Device.all();
const [stream, olderStream] = [device.createStream(), older.createStream()];
const one = { grid: 1, block: 1 };
const memory = stream.allocate(64);

test.each([
  [{ cluster: 0 }, 'ERR_OUT_OF_RANGE', 'cluster must be an integer from 1'],
  [
    { cluster: 1, preferredCluster: 2 },
    'ERR_NOT_SUPPORTED',
    'compute capability 10.0, but device 0 is sm_90',
  ],
  [{ cooperative: 1 }, 'ERR_INVALID_ARG_TYPE', 'cooperative must be a boolean'],
  [
    { clusterSchedulingPolicy: 'even' },
    'ERR_INVALID_ARG_VALUE',
    "one of 'spread', 'loadBalancing'",
  ],
  [{ memorySyncDomain: 'toString' }, 'ERR_INVALID_ARG_VALUE', 'memorySyncDomain must be one of'],
  [{ sharedMemoryCarveout: 101 }, 'ERR_OUT_OF_RANGE', 'from 0 to 100'],
  [{ programmaticEvent: {} }, 'ERR_INVALID_ARG_TYPE', 'must be an Event'],
  [{ programmaticEvent: device.createEvent() }, 'ERR_INVALID_ARG_VALUE', '{ timing: false }'],
  [{ launchCompletionEvent: older.createEvent({ timing: false }) }, 'ERR_WRONG_DEVICE', 'device 1'],
  [{ accessPolicy: { memory, hitRatio: NaN } }, 'ERR_OUT_OF_RANGE', 'from 0 to 1'],
  [{ accessPolicy: { memory, miss: 'persisting' } }, 'ERR_INVALID_ARG_VALUE', 'accessPolicy.miss'],
  [{ accessPolicy: { memory } }, 'ERR_OUT_OF_RANGE', "this device's limit, 32"],
  [{ clusters: 2 }, 'ERR_UNSUPPORTED_OPTION', 'cluster, preferredCluster'],
])('%o is refused before the driver launches', (attributes, code, message) => {
  fake.setAttribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 32);
  const error = thrownBy(() => stream.launch(kernel, { ...one, ...attributes }, 0));
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(message)]);
  expect(fake.takeLaunches()).toEqual([]);
});

test.each([
  { cluster: 2 },
  { programmaticStreamSerialization: true },
  { memorySyncDomain: 'remote' },
])('%o names the compute capability that an older device lacks', (attributes) => {
  expect(() => olderStream.launch(kernel, { ...one, ...attributes }, 0)).toThrow(
    'needs compute capability 9.0, but device 1 is sm_86',
  );
});

test('an attribute that a class gives by a getter is not dropped', () => {
  class Config {
    grid = 1;
    block = 1;
    get cluster() {
      return 2;
    }
  }
  expect(() => olderStream.launch(kernel, new Config(), 0)).toThrow('cluster needs');
});

test('a launch with attributes has the same shape and arguments, and a grid of 0 does nothing', () => {
  const config = { grid: [2, 3], block: [4, 5, 6], sharedMemory: 60_000 };
  using event = device.createEvent({ timing: false });
  stream.launch(kernel, config, -7);
  stream.launch(kernel, { ...config, memorySyncDomain: 'remote' }, -7);
  stream.launch(kernel, { ...config, grid: 0, programmaticEvent: event }, -7);
  const [plain, ...rest] = fake.takeLaunches();
  expect([rest, event.isDone]).toEqual([[plain], true]);
});

test('an event tells its device and its options', () => {
  const all = [
    older.createEvent({ blockingSync: true }),
    device.createEvent({ shareable: true }),
    stream.record(),
  ];
  expect(
    all.map((each) => [each.device.ordinal, each.timing, each.shareable, each.blockingSync]),
  ).toEqual([
    [1, true, false, true],
    [0, false, true, false],
    [0, true, false, false],
  ]);
});

test('a configuration that is changed in place is read again', () => {
  const config = { grid: [2, 1], block: 1, memorySyncDomain: 'remote' };
  stream.launch(kernel, config, 0);
  config.grid[1] = 3;
  stream.launch(kernel, config, 0);
  config.memorySyncDomain = 'near';
  expect(() => stream.launch(kernel, config, 0)).toThrow('memorySyncDomain');
  expect(fake.takeLaunches().map(({ grid }) => grid.join())).toEqual(['2,1,1', '2,3,1']);
});
