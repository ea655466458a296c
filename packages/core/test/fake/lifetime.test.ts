import { inspect } from 'node:util';
import { Device, Linker, Program } from '@cuda-ts/core';
import { expect, test, vi } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { isPending, printed, runNode, thrownBy } from '../../../../test/support.js';

const device = Device.get();
const program = new Program('extern "C" __global__ void touch(int*) {}');
const touch = program.compileSync().getKernel('touch');
const one = { grid: 1, block: 1 };
fake.declareKernel('touch', [8]);

test('devices are counted, described, and one object each', () => {
  expect(Device.all().map(({ arch }) => arch)).toEqual(['sm_90', 'sm_86']);
  expect(Device.get(1)).toBe(Device.all()[1]);
  expect(inspect(device)).toBe('Device 0 (Fake GPU 0, sm_90)');
  expect(program.flags()[0]).toBe('--gpu-architecture=sm_90');
  expect(() => Device.get(2)).toThrow('ordinal must be an integer from 0 to 1, but got 2');
});

test('all that owns something closes twice, prints, and then refuses use', () => {
  const [stream, other, code] = [
    device.createStream(),
    device.createStream(),
    program.compileSync(),
  ];
  const [array, buffer, event] = [
    stream.zeros([2, 3], 'int32'),
    stream.allocate(5),
    stream.record(),
  ];
  const kernel = code.getKernel('touch');
  const owners = [array, buffer, event, code, stream];
  expect(owners.map(({ closed }) => closed)).not.toContain(true);
  for (const owner of owners) {
    owner[Symbol.dispose]();
    owner.close();
  }
  expect(owners.map(({ closed }) => closed)).not.toContain(false);
  expect(owners.map((owner) => inspect(owner))).toEqual([
    'DeviceArray<int32> [2, 3] (device, closed)',
    'CudaBuffer (5 bytes, closed)',
    'Event (device 0, closed)',
    expect.stringMatching(/^ObjectCode \(cubin, \d+ bytes, closed\) \[touch\]$/),
    'Stream (device 0, closed)',
  ]);
  const uses = [
    () => array.address,
    () => code.serialize(),
    () => new Linker([code]),
    () => other.downloadSync(buffer),
    () => other.record(event),
    () => other.wait(event),
    () => other.wait(stream),
    () => other.launch(kernel, one, null),
    () => stream.launch(touch, one, null),
    () => stream.zeros(1, 'int8'),
    () => stream.sync(),
  ];
  for (const use of uses) expect(thrownBy(use).code).toBe('ERR_CLOSED');
});

/** A closed array that each of the streams, which are held, has yet to use. */
function closedWhileInUse(streams, size) {
  const array = streams[0].empty(size, 'int32');
  for (const stream of streams) {
    fake.hold(stream.handle);
    stream.launch(touch, one, array);
  }
  array.close();
}

test('a closed array lasts until every stream is done with it, and holds up none of them', async () => {
  const streams = [device.createStream(), device.createStream(), device.createStream()];
  const before = fake.live('allocations');
  closedWhileInUse(streams, 1);
  for (const stream of streams) {
    expect(fake.live('allocations')).toBe(before + 1);
    fake.resume(stream.handle);
    expect(stream.record().isDone).toBe(true);
  }
  await vi.waitFor(() => expect(fake.live('allocations')).toBe(before), 30_000);
});

test('an array that waits for a long kernel does not hold back the freeing of others', () => {
  const [slow, quick] = [0, 1].map(() => [device.createStream(), device.createStream()]);
  closedWhileInUse(slow, 1);
  const before = fake.live('allocations');
  for (let i = 0; i < 50; i++) {
    closedWhileInUse(quick, 1);
    for (const stream of quick) fake.resume(stream.handle);
  }
  expect(fake.live('allocations') - before).toBeLessThan(4);
  for (const stream of slow) fake.resume(stream.handle);
});

test('when memory runs out, what is closed but still in use is reclaimed in stream order', () => {
  const [busy, next] = [[device.createStream(), device.createStream()], device.createStream()];
  closedWhileInUse(busy, 3 * 2 ** 30);
  using second = next.empty(3 * 2 ** 30, 'int32');
  next.launch(touch, one, second);
  const launched = next.record();
  for (const stream of busy) {
    expect(launched.isDone).toBe(false);
    fake.resume(stream.handle);
  }
  expect(launched.isDone).toBe(true);
});

test('the point that other streams wait for comes after the fill of zeros()', () => {
  device.createStream().zeros(1, 'int32');
  const order = fake.takeCalls().filter((call) => /Memset|Record/.test(call));
  expect(order).toEqual(['cuMemsetD8Async', 'cuEventRecord']);
});

test('another stream waits for an allocation, and for nothing queued after it', () => {
  const [first, second] = [device.createStream(), device.createStream()];
  fake.hold(first.handle);
  const array = first.empty(1, 'int32');
  second.launch(touch, one, array);
  const launched = second.record();
  expect(launched.isDone).toBe(false);
  fake.resume(first.handle);
  fake.hold(first.handle);
  expect(launched.isDone).toBe(true);
  fake.resume(first.handle);
});

test('a closed stream and closed code are released when their work is over', async () => {
  const [stream, code] = [device.createStream(), program.compileSync()];
  const array = stream.zeros(1, 'int32');
  const { handle } = stream;
  fake.hold(handle);
  stream.launch(code.getKernel('touch'), one, array);
  const live = () => [fake.live('streams'), fake.live('libraries')];
  const [streams, libraries] = live();
  stream.close();
  code.close();
  expect(live()).toEqual([streams, libraries]);
  fake.resume(handle);
  await vi.waitFor(() => expect(live()).toEqual([streams - 1, libraries - 1]), 30_000);
  expect(await device.createStream().download(array)).toEqual(Int32Array.of(0));
  array.close();
});

test('streams do not pile up in a loop that never yields', () => {
  const before = fake.live('streams');
  for (let i = 0; i < 200; i++) {
    const stream = device.createStream();
    const { handle } = stream;
    fake.hold(handle);
    stream.close();
    fake.resume(handle);
  }
  expect(fake.live('streams') - before).toBeLessThan(3);
});

test('code is neither loaded nor unloaded under a running kernel, when the driver would block', async () => {
  const [busy, old, next] = [device.createStream(), program.compileSync(), program.compileSync()];
  old.loadSync(device);
  fake.hold(busy.handle);
  fake.takeCalls();
  old.close();
  const loading = next.load(device);
  expect(await isPending(loading)).toBe(true);
  expect(fake.takeCalls().filter((call) => /Unload|GetFunction/.test(call))).toEqual([]);
  const before = fake.live('libraries');
  fake.resume(busy.handle);
  await loading;
  await vi.waitFor(() => expect(fake.live('libraries')).toBeLessThan(before), 30_000);
});

test('code is loaded once, even when a launch overtakes load()', async () => {
  const [stream, code] = [device.createStream(), program.compileSync()];
  const before = fake.live('libraries');
  const loading = code.load(device);
  stream.launch(code.getKernel('touch'), one, null);
  await loading;
  await vi.waitFor(() => expect(fake.live('libraries')).toBe(before + 1), 30_000);
  fake.takeCalls();
  await code.load(device);
  stream.launch(code.getKernel('touch'), one, null);
  expect(fake.takeCalls()).toEqual(['cuLaunchKernel']);
});

// In a process of its own, with finalizers and without a way to ask for a collection.
test('arrays that are dropped are reclaimed, and those that are kept or on their way are not', () => {
  const script = `
    import { fake } from './test/fake-driver/load.mjs';
    import { Device, VirtualMemoryResource } from '@cuda-ts/core';
    const device = Device.get();
    const stream = device.createStream();
    const { totalMemory } = device.properties;
    const kept = stream.zeros(2 ** 20, 'uint8');
    const shared = stream.shareSync(stream.zeros(2 ** 20, 'uint8'));
    const drop = (share, resource) => void stream.allocate(Math.floor(share * totalMemory), { resource });
    for (const resource of [undefined, new VirtualMemoryResource(device)]) {
      for (let i = 0; i < 17; i++) drop(0.6, resource);
    }
    // These are too small to be watched, so V8 has to collect them of its own accord.
    for (let taken = 0, i = 0; taken < 3 * totalMemory; taken += 1e6) {
      stream.allocate(1e6);
      if (++i % 100 === 0) await new Promise(setImmediate);
    }
    console.log(kept.closed, stream.import(shared).size, fake.takeViolations());`;
  expect(runNode(['--input-type=module', '--eval', script])).toEqual(printed('false 1048576 []'));
});
