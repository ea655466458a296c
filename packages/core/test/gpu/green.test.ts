import * as cu from '@cuda-ts/bindings/driver';
import { Device, Program } from '@cuda-ts/core';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { isPending, pattern, sameBytes, thrownBy } from '../../../../test/support.js';
import { kernels, one } from './kernels.js';

const where = `
  __global__ void where(unsigned* out) {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    out[blockIdx.x] = id;
    __nanosleep(100000);
  }`;

describeOnGpu('green contexts', () => {
  let device, code, all;

  beforeAll(async () => {
    device = Device.get();
    code = await new Program(kernels + where).compile();
    await code.load(device);
    all = device.multiprocessors;
  });

  /** The multiprocessors on which a stream's blocks have run. */
  function visitedBy(stream) {
    using ids = stream.empty(4096, 'uint32');
    stream.launch(code.getKernel('where'), { grid: ids.size, block: 1024 }, ids);
    return [...new Set(stream.downloadSync(ids))].sort((a, b) => a - b);
  }

  function visitedIn(multiprocessors) {
    using green = device.createGreenContextSync({ multiprocessors });
    using stream = green.createStream();
    return visitedBy(stream);
  }

  const hasNewerDriver = () => cu.cuDriverGetVersion() >= 13010;

  test.each([[[16, 16]], [[8, 24]], [[16, 'rest']]])(
    'groups of %j and their remainder keep to their own and cover the device',
    (count) => {
      const { groups, remainder } = all.split({ count });
      const exact = count.filter((each) => each !== 'rest');
      expect(groups.map((group) => group.count).slice(0, exact.length)).toEqual(exact);
      expect(all.split({ count, dryRun: true })).toEqual({
        groups: groups.map((group) => group.count),
        remainder: remainder.count,
      });
      const parts = [...groups, remainder].filter((part) => part.count > 0);
      const visited = parts.map(visitedIn);
      expect(visited.map(({ length }) => length)).toEqual(parts.map((part) => part.count));
      expect(new Set(visited.flat()).size).toBe(device.properties.multiprocessorCount);
      expect(visited.flat()).toHaveLength(all.count);
    },
  );

  test.each([{}, { ignoreCoscheduling: true }, { maximizeClusterSize: true }])(
    'an even split with %j gives disjoint groups, which can be combined',
    (options) => {
      const { groups } = all.splitEvenly({ minCount: 10, groups: 2, ...options });
      const [a, b] = groups.map(visitedIn);
      expect(a.length).toBeGreaterThanOrEqual(10);
      expect([a.length, b.length]).toEqual(groups.map(({ count }) => count));
      expect(visitedIn(groups)).toEqual([...a, ...b].sort((x, y) => x - y));
    },
  );

  test('a graph captured from a green stream keeps to its share, and a cooperative grid to its size', () => {
    const green = device.createGreenContextSync({
      multiprocessors: all.split({ count: 16 }).groups,
    });
    const stream = green.createStream();
    const share = visitedBy(stream);
    using whole = device.createStream();
    using ids = whole.zeros([3, 4096], 'uint32');
    const [kernel, config] = [code.getKernel('where'), { grid: 4096, block: 1024 }];
    expect(() => stream.launch(kernel, { ...config, cooperative: true }, null)).toThrow(
      'the 32 that 16 multiprocessors',
    );
    stream.launch(kernel, { ...config, grid: 32, cooperative: true }, ids);
    stream.sync();
    let node;
    const definition = stream.capture((c) => {
      c.fill(ids, 1000);
      node = c.launch(kernel, config, null);
      c.if(c.createCondition({ default: 1 }), (body) => {
        body.launch(kernel, config, ids.slice(1));
        body.copy(ids.slice(1), ids.slice(2));
      });
    });
    using graph = definition.instantiate();
    for (const each of [definition, stream, green]) each.close();
    graph.setArguments(node, ids);
    graph.launch(whole);
    expect([...new Set(whole.downloadSync(ids))].sort((a, b) => a - b)).toEqual(share);
  });

  test('a green context splits further, and lasts as long as what was made of it', async () => {
    const outer = await device.createGreenContext({
      multiprocessors: all.split({ count: 32 }).groups,
    });
    const stream = outer.createStream({ priority: -1 });
    const [half] = outer.multiprocessors.split({ count: 16 }).groups;
    using inner = await device.createGreenContext({ multiprocessors: half });
    outer.close();
    const whole = visitedBy(stream);
    expect([stream.priority, stream.multiprocessors.count, whole.length]).toEqual([-1, 32, 32]);
    stream.close();
    await device.done();
    using innerStream = inner.createStream();
    const part = visitedBy(innerStream);
    expect(part).toHaveLength(16);
    expect(whole).toEqual(expect.arrayContaining(part));
  });

  test("memory, events, transfers and the device's wait span green and ordinary streams", async () => {
    using green = device.createGreenContextSync({
      multiprocessors: all.split({ count: 16 }).groups,
    });
    using share = green.createStream();
    using plain = device.createStream();
    const data = pattern(2 ** 25);
    using array = await plain.upload(data);
    const start = share.record();
    share.launch(code.getKernel('pause'), one, 300);
    share.launch(code.getKernel('increment'), { grid: 64, block: 256 }, array, array.size);
    const end = share.record();
    const done = device.done();
    expect(await isPending(done)).toBe(true);
    plain.wait(end);
    const expected = data.map((byte) => byte + 1);
    expect(sameBytes(await plain.download(array), expected)).toBe(true);
    await done;
    expect(end.elapsedSince(start)).toBeGreaterThanOrEqual(299);
    expect(sameBytes(await share.download(array.slice({ step: -1 })), expected.reverse())).toBe(
      true,
    );
  });

  test('making one waits for running kernels, and the event loop does not', async () => {
    using plain = device.createStream();
    plain.launch(code.getKernel('pause'), one, 300);
    const made = device.createGreenContext({ multiprocessors: all.split({ count: 8 }).groups });
    expect(await isPending(made)).toBe(true);
    using green = await made;
    using stream = green.createStream();
    expect(visitedBy(stream)).toHaveLength(8);
  });

  test('a borrowed stream of a green context is known for one', () => {
    using green = device.createGreenContextSync({
      multiprocessors: all.split({ count: 16 }).groups,
    });
    const raw = cu.cuGreenCtxStreamCreate(green.handle, 1, 0);
    const lent = device.borrowStream(raw);
    expect([lent.multiprocessors.count, visitedBy(lent).length]).toEqual([16, 16]);
    lent.close();
    cu.cuStreamDestroy(raw);
  });

  test('sizes that the device cannot make are refused with those that it can', () => {
    expect(() => all.split({ count: 7 })).toThrow(/make \d+ groups of \d+/);
    expect(thrownBy(() => all.split({ count: [all.count, 8] })).code).toBe('ERR_OUT_OF_RANGE');
    expect(() => all.splitEvenly({ minCount: 16, groups: all.count })).toThrow(
      'groups must be at most',
    );
  });

  test('an older driver says what it lacks', ({ skip }) => {
    if (hasNewerDriver()) skip();
    const asks = [
      () => all.split({ count: 10, coscheduledCount: 2 }),
      () => device.workQueues,
      () =>
        device.createGreenContextSync({
          multiprocessors: all,
          workQueues: { concurrencyLimit: 2 },
        }),
    ];
    for (const ask of asks) expect(thrownBy(ask).code).toBe('ERR_NOT_SUPPORTED');
  });

  test('a newer driver takes finer groups and work queues', ({ skip }) => {
    if (!hasNewerDriver()) skip();
    const { groups } = all.split({ count: 10, coscheduledCount: 2 });
    const workQueues = { sharingScope: 'balanced', concurrencyLimit: 2 };
    using green = device.createGreenContextSync({ multiprocessors: groups, workQueues });
    expect(green.workQueues).toEqual(workQueues);
    expect(visitedIn(groups)).toHaveLength(10);
  });
});
