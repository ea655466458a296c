import { inspect } from 'node:util';
import * as cu from '@cuda-ts/bindings/driver';
import { Device } from '@cuda-ts/core';
import { describe, expect, test, vi } from 'vitest';
import { failEachCall, holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { isPending, rejectionOf, thrownBy } from '../../../../test/support.js';
import { driverStreamOf } from '../../dist/context/cuda-object.js';

const [device, second] = Device.all();
const all = device.multiprocessors;
const { CUDA_ERROR_NOT_SUPPORTED, CUDA_ERROR_INVALID_RESOURCE_TYPE } = cu.CUresult;
/** The fake has them only if it was built on headers that do. */
const hasWorkQueues = (() => {
  try {
    return device.workQueues !== undefined;
  } catch {
    return false;
  }
})();
const greenOf = (count, from = all) =>
  device.createGreenContextSync({ multiprocessors: from.split({ count }).groups });
const allGone = () => vi.waitFor(() => expect(fake.live('green contexts')).toBe(0));

describe.each(['newer', 'older'])('a split on a driver that is %s', (age) => {
  function split(options) {
    if (age === 'older') fake.fail('cuDevSmResourceSplit', CUDA_ERROR_NOT_SUPPORTED);
    return all.split(options);
  }

  test.each([
    [16, [16], 20],
    [[8, 24], [8, 24], 4],
    [[8, 'rest'], [8, 24], 4],
  ])('gives %j', (count, groups, remainder) => {
    expect(split({ count, dryRun: true })).toEqual({ groups, remainder });
    const made = split({ count });
    for (const [i, multiprocessors] of [...made.groups, made.remainder].entries()) {
      using green = device.createGreenContextSync({ multiprocessors });
      expect(green.multiprocessors.count).toBe([...groups, remainder][i]);
    }
  });

  test.each([[7], [[8, 12]], [[32, 8]], [[32, 'rest']]])('never rounds %j', (count) => {
    expect(() => split({ count })).toThrow('By default they make 4 groups of 8');
  });
});

test('an even split rounds up, and gives as many groups as were asked for or none', () => {
  const sizes = (options) => all.splitEvenly({ ...options, dryRun: true });
  expect(sizes({ minCount: 10 })).toEqual({ groups: [16, 16], remainder: 4 });
  expect(sizes({ minCount: 10, groups: 1, ignoreCoscheduling: true }).groups).toEqual([10]);
  expect(() => sizes({ minCount: 10, groups: 3 })).toThrow('groups must be at most 2');
  expect(() => sizes({ minCount: 35 })).toThrow('minCount must be a size that fits');
});

test.skipIf(!hasWorkQueues)('options reach a newer driver, for all groups or for each', () => {
  const { groups } = all.split({
    count: [6, 10],
    coscheduledCount: [2, 4],
    preferredCoscheduledCount: 16,
    backfill: [false, true],
  });
  // The fake hands the two counts back in these.
  expect(groups).toMatchObject([
    { count: 6, minPartitionSize: 2, coscheduledAlignment: 16, backfill: false },
    { count: 10, minPartitionSize: 4, coscheduledAlignment: 16, backfill: true },
  ]);
  const workQueues = { sharingScope: 'balanced' };
  using green = device.createGreenContextSync({ multiprocessors: groups, workQueues });
  using stream = green.createStream();
  expect([device, green, stream].map((each) => each.workQueues)).toEqual(
    ['device', 'balanced', 'balanced'].map((sharingScope) => ({
      sharingScope,
      concurrencyLimit: 8,
    })),
  );
});

test('an older driver says what it lacks', () => {
  fake.fail('cuDevSmResourceSplit', CUDA_ERROR_NOT_SUPPORTED);
  fake.fail('cuDeviceGetDevResource', CUDA_ERROR_INVALID_RESOURCE_TYPE);
  for (const ask of [() => all.split({ count: 8, backfill: true }), () => device.workQueues]) {
    expect(ask).toThrow(
      expect.objectContaining({
        code: 'ERR_NOT_SUPPORTED',
        message: expect.stringContaining('13.1'),
      }),
    );
  }
});

test('bad input is named, and makes nothing', async () => {
  await allGone();
  const [a, b] = [all.split({ count: 8 }), all.split({ count: 32 })];
  const make = (multiprocessors, more) => () =>
    device.createGreenContextSync({ multiprocessors, ...more });
  const cases = [
    [() => all.split({}), 'count must be a number'],
    [() => all.split({ count: [] }), 'at least one group'],
    [() => all.split({ count: [8, 0] }), 'count[1] must be an integer from 1 to 36'],
    [() => all.split({ count: [8, 8], backfill: [true] }), 'one for each of the 2 groups'],
    [() => all.split({ count: 8, dryRun: 1 }), 'dryRun must be a boolean'],
    [() => all.splitEvenly({ minCount: 8, count: 8 }), "has no option 'count'"],
    [() => a.remainder.split({ count: 8 }), 'cannot be split again'],
    [make(8), 'multiprocessors must be a MultiprocessorSet'],
    [make([]), 'at least one'],
    [make([a.groups[0], b.groups[0]]), 'that one split gave'],
    [make([a.remainder, a.remainder]), 'different sets'],
    [make(second.multiprocessors), 'is on device 1'],
    [make(all, { workQueues: { concurrencyLimit: 0 } }), 'workQueues.concurrencyLimit must be'],
    [make(all, { workQueues: { sharingScope: 'all' } }), 'workQueues.sharingScope must be'],
  ];
  for (const [action, message] of cases) expect(action).toThrow(message);
  expect(fake.live('green contexts')).toBe(0);
});

test('it outlasts its streams, their borrowers, its children and what retains it', async () => {
  const outer = greenOf(32);
  const { multiprocessors } = outer;
  const [stream, inner] = [outer.createStream({ priority: -1 }), greenOf(8, multiprocessors)];
  const lent = device.borrowStream(stream.handle);
  const { partition } = driverStreamOf(lent);
  expect([stream.greenContext === outer, stream.priority, partition.multiprocessorCount]).toEqual([
    true,
    -1,
    32,
  ]);
  expect(partition.handle).toBe(cu.cuCtxFromGreenCtx(outer.handle));
  expect(() => outer.createStream({ nonBlocking: false })).toThrow('nonBlocking must be true');
  const release = partition.retain();
  for (const end of [outer, outer, stream, lent]
    .map((each) => () => each.close())
    .concat(release)) {
    end();
    await isPending(new Promise(() => undefined));
    expect(fake.live('green contexts')).toBe(2);
  }
  expect(inspect(outer)).toBe('GreenContext (32 multiprocessors of device 0, closed)');
  inner[Symbol.dispose]();
  await allGone();
  for (const use of [() => outer.createStream(), () => multiprocessors.split({ count: 8 })]) {
    expect(thrownBy(use).code).toBe('ERR_CLOSED');
  }
});

test('its release waits for the streams that used it, and for no others', async () => {
  using user = device.createStream();
  using bystander = device.createStream();
  using _ = holding(bystander);
  using held = holding(user);
  {
    using green = greenOf(8);
    using stream = green.createStream();
    driverStreamOf(stream).partition.prepareFor(driverStreamOf(user));
  }
  await isPending(new Promise(() => undefined));
  expect(fake.live('green contexts')).toBe(1);
  held[Symbol.dispose]();
  await allGone();
});

test("another library's green context is noticed and left alone", () => {
  const whole = cu.cuDeviceGetDevResource(0, cu.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM);
  const { result } = cu.cuDevSmResourceSplitByCount(1, whole, 0, 16);
  const green = cu.cuGreenCtxCreate(cu.cuDevResourceGenerateDesc(result), 0, 1);
  const raw = cu.cuGreenCtxStreamCreate(green, 1, 0);
  const lent = device.borrowStream(raw);
  expect(inspect(lent.multiprocessors)).toBe('MultiprocessorSet (16 of device 0)');
  lent.close();
  expect(fake.takeCalls()).not.toContain('cuGreenCtxDestroy');
  device.setCurrent();
  cu.cuStreamDestroy(raw);
  cu.cuGreenCtxDestroy(green);
});

test('making one waits for our streams, and an abort leaves none', async () => {
  using stream = device.createStream();
  using held = holding(stream);
  const signal = AbortSignal.timeout(1);
  const [made, aborted] = [{}, { signal }].map((more) =>
    device.createGreenContext({ multiprocessors: all, ...more }),
  );
  expect((await rejectionOf(aborted)).name).toBe('TimeoutError');
  expect(await isPending(made)).toBe(true);
  held[Symbol.dispose]();
  (await made).close();
  await allGone();
});

test('whichever call fails, nothing leaks', async () => {
  const scenario = async () => {
    using outer = await device.createGreenContext({ multiprocessors: device.multiprocessors });
    using inner = greenOf(8, outer.multiprocessors);
    using stream = inner.createStream({ priority: -1 });
    stream.sync();
  };
  // A green context that has a stream cannot be destroyed.
  expect(await failEachCall(scenario, { except: ['cuStreamDestroy'] })).toEqual([]);
});

test("someone else's green context is not touched once its borrowed stream is closed", () => {
  device.setCurrent();
  const whole = cu.cuDeviceGetDevResource(0, cu.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM);
  const { result } = cu.cuDevSmResourceSplitByCount(1, whole, 0, 16);
  const green = cu.cuGreenCtxCreate(cu.cuDevResourceGenerateDesc(result), 0, 1);
  const raw = cu.cuGreenCtxStreamCreate(green, 1, 0);
  const lent = device.borrowStream(raw);
  const { multiprocessors } = lent;
  using definition = lent.capture(() => {});
  expect(multiprocessors.split({ count: 8 }).groups).toHaveLength(1);
  for (const each of [definition, lent]) each.close();
  cu.cuStreamDestroy(raw);
  cu.cuGreenCtxDestroy(green);
  expect(thrownBy(() => multiprocessors.split({ count: 8 })).code).toBe('ERR_CLOSED');
});
