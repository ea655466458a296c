import { setImmediate } from 'node:timers/promises';
import { cuDeviceSetMemPool, CUresult } from '@cuda-ts/bindings/driver';
import { Device, DeviceMemoryResource } from '@cuda-ts/core';
import { afterEach, expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { isPending } from '../../../../test/support.js';

const device = Device.get();
const [stream, other] = [device.createStream(), device.createStream()];
const pool = new DeviceMemoryResource(device);
const count = (call) => fake.takeCalls().filter((each) => each === call).length;
const allocation = 'cuMemAllocFromPoolAsync';

/** Allocates and frees as a loop does, and returns the last address. */
function churn(on, byteLength, times = 100) {
  let address;
  for (let i = 0; i < times; i++) {
    using buffer = on.allocate(byteLength);
    ({ address } = buffer);
  }
  return address;
}

afterEach(() => setImmediate());

test('a loop soon stops asking the driver, and gives all back when the event loop turns', async () => {
  const before = fake.live('allocations');
  churn(stream, 1024, 1000);
  expect(count(allocation)).toBeLessThan(20);
  await setImmediate();
  expect(fake.live('allocations')).toBe(before);
});

test('a block serves again only at its own size and on its own stream', () => {
  const address = churn(stream, 1024);
  using elsewhere = other.allocate(1024);
  using shorter = stream.allocate(1023);
  using same = stream.allocate(1024);
  using second = stream.allocate(1024);
  const matches = [elsewhere, shorter, same, second].map((each) => each.address === address);
  expect(matches).toEqual([false, false, true, false]);
});

test('a block that another stream has used does not serve again', () => {
  churn(stream, 1024);
  const buffer = stream.allocate(1024);
  other.fill(buffer, 1);
  buffer.close();
  fake.takeCalls();
  stream.allocate(1024).close();
  expect(count(allocation)).toBe(1);
});

test("another stream waits for the work of a block's last owner", async () => {
  const [gate, busy] = [device.createStream(), device.createStream()];
  fake.hold(gate.handle);
  const address = churn(busy, 64);
  busy.wait(gate);
  const old = busy.allocate(64);
  busy.fill(old, 1);
  old.close();
  using array = busy.zeros(64, 'uint8');
  expect(array.address).toBe(address);
  const downloading = other.download(array);
  expect(await isPending(downloading)).toBe(true);
  fake.resume(gate.handle);
  expect(await downloading).toEqual(new Uint8Array(64));
});

test('what is held is bounded', () => {
  for (const [byteLength, most] of [
    [16, 256],
    [2 ** 23, 8],
    [2 ** 24 + 1, 0],
  ]) {
    const before = (pool.trim(), fake.live('allocations'));
    const buffers = Array.from({ length: most + 40 }, () => stream.allocate(byteLength));
    for (const buffer of buffers) buffer.close();
    expect(fake.live('allocations') - before).toBe(most);
  }
});

test("the pool's figures leave out what is held", () => {
  const { used } = pool.attributes;
  churn(stream, 1024);
  expect(pool.attributes.used).toBe(used);
});

test('a shortage takes back what is held', () => {
  const before = fake.live('allocations');
  churn(stream, 1024);
  fake.fail(allocation, CUresult.CUDA_ERROR_OUT_OF_MEMORY);
  using _ = stream.allocate(2048);
  expect(fake.live('allocations')).toBe(before + 1);
});

test('the blocks of a stream that is closed meanwhile are freed all the same', async () => {
  const [before, brief] = [fake.live('allocations'), device.createStream()];
  churn(brief, 1024);
  brief.close();
  await setImmediate();
  expect(fake.live('allocations')).toBe(before);
});

test('a stream whose handle is out, and which may so be captured, always asks the driver', () => {
  using exposed = device.createStream();
  churn(exposed, 1024);
  expect(exposed.handle).toBeGreaterThan(0n);
  fake.takeCalls();
  churn(exposed, 1024, 50);
  expect(count(allocation)).toBe(50);
});

test("nothing is held of someone else's pool, which may be destroyed next", () => {
  using foreign = new DeviceMemoryResource(device, {});
  cuDeviceSetMemPool(0, foreign.handle);
  using resource = new DeviceMemoryResource(device);
  cuDeviceSetMemPool(0, pool.handle);
  const before = fake.live('allocations');
  for (let i = 0; i < 100; i++) stream.allocate(1024, { resource }).close();
  expect(fake.live('allocations')).toBe(before);
});
