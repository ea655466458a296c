import * as cu from '@cuda-ts/bindings/driver';
import { GraphDefinition, PinnedMemoryResource, Program } from '@cuda-ts/core';
import { expect, test, vi } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { isPending, thrownBy } from '../../../../test/support.js';
import { withKernels } from './graph-kernels.js';
import { one } from './kernels.js';

describeOnGpu('making a graph', () => {
  const world = withKernels();
  const { k, read, ints, run } = world;

  test('a capture runs nothing, and each launch runs it all in order', async () => {
    using out = ints(0);
    const definition = world.stream.capture((c) => {
      for (const digit of [1, 2, 3]) c.launch(k.append, one, out, digit);
    });
    expect(await read(out)).toEqual([0]);
    run(definition, 2);
    expect(await read(out)).toEqual([123123]);
  });

  test('forks run side by side, and a join waits for both', async () => {
    using state = ints(0, 0, 0);
    using out = ints(0);
    run(
      world.stream.capture((c) => {
        const side = c.fork();
        side.launch(k.primary, one, state);
        c.launch(k.secondary, one, state, false);
        c.join(side);
        c.launch(k.sum, one, out, state, state.slice({ start: 1 }));
      }),
    );
    expect(await read(out)).toEqual([14]);
  });

  test('explicit edges set the order, and the driver has the same ones', async () => {
    using out = ints(0);
    const definition = new GraphDefinition(world.device);
    const [a, b, c, d] = [1, 2, 3, 4].map((digit) =>
      definition.start().launch(k.append, one, out, digit),
    );
    definition.connect(a, b);
    definition.connect(d, a);
    definition.disconnect(a, b);
    definition.connect(b, d);
    definition.connect(c, b);
    definition.after(a).launch(k.append, one, out, 5);
    definition.remove(c);
    const { from, to } = cu.cuGraphGetEdges(definition.handle);
    expect(from.map((handle, i) => `${handle}>${to[i]}`).sort()).toEqual(
      definition.edges.map((edge) => `${edge.from.handles[0]}>${edge.to.handles[0]}`).sort(),
    );
    run(definition);
    expect(await read(out)).toEqual([2415]);
  });

  test('copies and fills take any layout, and pinned memory', async () => {
    const { stream, device } = world;
    const resource = new PinnedMemoryResource(device);
    using matrix = ints(1, 2, 3, 4, 5, 6);
    using first = stream.empty([3, 2], 'int32', { resource });
    using second = stream.empty([3, 2], 'int32', { resource });
    using wide = stream.zeros(4, 'float64');
    run(
      stream.capture((c) => {
        using transposed = c.copy(matrix.reshape([2, 3]).permute([1, 0]));
        c.fill(transposed.slice({}, 1).slice({ stop: 2 }), -1);
        c.copy(transposed, first);
        c.copy(first, second);
        c.copy(matrix.slice({ stop: 5 }), matrix.slice({ start: 1 }));
        c.fill(wide.slice({ step: 2 }), Math.PI);
      }),
    );
    expect([await read(matrix), await read(wide), [...second.toTypedArray()]]).toEqual([
      [1, 1, 2, 3, 4, 5],
      [Math.PI, 0, Math.PI, 0],
      [1, -1, 2, -1, 3, 6],
    ]);
  });

  test('a copy and a fill reach past 4 GiB', async () => {
    const { stream } = world;
    const length = 2 ** 32 + 5;
    using from = stream.zeros(length, 'uint8');
    using to = stream.zeros(length, 'uint8');
    run(
      stream.capture((c) => {
        c.fill(from, 9);
        c.copy(from, to);
      }),
    );
    expect(await read(to.slice({ start: -2 }))).toEqual([9, 9]);
  });

  test('cluster and cooperative kernels stay so, also with new arguments', async () => {
    const { stream } = world;
    using parts = stream.zeros(64, 'int32');
    const [first, second] = [0, 1].map(() => stream.zeros([2, 64], 'int32'));
    let clustered, cooperative;
    using definition = stream.capture((c) => {
      clustered = c.launch(k.neighbour, { grid: 4, block: 1, cluster: 4 }, first.slice(0));
      const config = { grid: 64, block: 32, cooperative: true };
      cooperative = c.launch(k.total, config, parts, first.slice(1), 1);
    });
    using graph = definition.instantiate();
    const results = async (array) => [(await read(array)).slice(0, 4), (await read(array)).at(-1)];
    graph.launch(stream);
    expect(await results(first)).toEqual([[1, 2, 3, 0], 64]);
    graph.setArguments(clustered, second.slice(0));
    graph.setArguments(cooperative, parts, second.slice(1), 2);
    graph.launch(stream);
    expect(await results(second)).toEqual([[1, 2, 3, 0], 128]);
    clustered.update({ config: { grid: 8 } });
    cooperative.update({ args: [parts, first.slice(1), 3] });
    run(definition);
    expect((await read(first)).slice(4, 8).concat((await read(first)).at(-1))).toEqual([
      5, 6, 7, 4, 192,
    ]);
  });

  test.each(['captured', 'programmatic', 'launchCompletion'])(
    'a %s edge lets a kernel start early',
    async (type) => {
      using state = ints(0, 0, 0);
      const definition = new GraphDefinition(world.device);
      const first = definition.start().launch(k.primary, one, state);
      if (type === 'captured') {
        const config = { ...one, programmaticStreamSerialization: true };
        definition.after(first).launch(k.secondary, config, state, true);
      } else {
        definition.connect(first, definition.start().launch(k.secondary, one, state, true), {
          type,
        });
      }
      run(definition);
      expect(await read(state)).toEqual([7, 7, 7]);
    },
  );

  test('events order a graph with streams, and time a part of it', async () => {
    const { stream, other, device } = world;
    using out = ints(0);
    const [ready, start, end] = [0, 1, 2].map(() => device.createEvent());
    using graph = stream
      .capture((c) => {
        c.wait(ready);
        c.record(start);
        c.launch(k.pause, one, 5);
        c.launch(k.append, one, out, 2);
        c.record(end);
      })
      .instantiate();
    expect(() => graph.launch(stream)).toThrow('has not been recorded');
    using busy = device.createStream();
    const open = world.hold(busy);
    busy.launch(k.append, one, out, 1);
    busy.record(ready).close();
    graph.launch(stream);
    const done = end.done();
    expect([await isPending(done), end.isDone]).toEqual([true, false]);
    open();
    other.wait(end);
    other.launch(k.append, one, out, 3);
    await done;
    expect(end.elapsedSince(start)).toBeGreaterThanOrEqual(4.9);
    expect([...(await other.download(out))]).toEqual([123]);
  });

  test('a child is a copy, which keeps what it uses', async () => {
    const { stream } = world;
    using out = ints(0);
    const [value, callback] = [ints(4), vi.fn()];
    const child = stream.capture((c) => {
      c.launch(k.sum, one, out, out, value);
      c.callback(callback);
    });
    const parent = stream.capture((c) => {
      c.embed(child);
      c.launch(k.append, one, out, 0);
      c.embed(child);
    });
    child.start().launch(k.set, one, out, -1);
    for (const each of [child, value]) each.close();
    using reused = ints(100);
    run(parent);
    await stream.done();
    expect([await read(out), await read(reused), callback.mock.calls.length]).toEqual([
      [44],
      [100],
      2,
    ]);
  });

  test('a graph outlasts its arrays and its code, and its runs outlast it', async () => {
    const { stream } = world;
    const code = await new Program(
      '__global__ void k(int* out, const int* in, int n) { *out += *in * n; }',
    ).compile();
    using out = ints(0);
    const input = ints(21);
    let node;
    const definition = stream.capture(
      (c) => (node = c.launch(code.getKernel('k'), one, out, input, 1)),
    );
    const graph = definition.instantiate();
    for (const each of [definition, code, input]) each.close();
    await stream.done();
    using reused = ints(1000);
    const open = world.hold(stream);
    graph.launch(stream);
    graph.setArguments(node, out, reused, 2);
    graph.launch(stream);
    graph.close();
    world.other.uploadSync(Int32Array.of(-5)).close();
    open();
    expect(await read(out)).toEqual([2021]);
  });

  test("work on a builder's handle takes its place among ours", async () => {
    const { stream, device } = world;
    const out = ints(0, 0);
    device.setCurrent();
    const definition = stream.capture((c) => {
      const { handle } = c;
      const address = c.use(out);
      cu.cuMemsetD32Async(address, 1, 1, handle);
      c.launch(k.append, one, out, 2);
      const scratch = cu.cuMemAllocAsync(4, handle);
      cu.cuMemcpyDtoDAsync(scratch, address, 4, handle);
      cu.cuMemcpyDtoDAsync(address + 4n, scratch, 4, handle);
      cu.cuMemFreeAsync(scratch, handle);
    });
    expect(definition.nodes.map(({ type }) => type)).toEqual(['foreign', 'kernel', 'foreign']);
    run(definition, 2);
    expect(await read(out)).toEqual([12, 12]);
  });

  test.each([
    ['an exception', 'ERR_OUT_OF_RANGE', (c, out) => c.launch(k.set, one, out, 0.5)],
    ['a wait', 'ERR_INVALID_STATE', () => world.stream.sync()],
    ['a download', 'ERR_INVALID_STATE', (c, out) => void world.other.download(out)],
    [
      'a call that spoils the capture',
      'CUDA_ERROR_STREAM_CAPTURE_INVALIDATED',
      (c) => thrownBy(() => cu.cuStreamSynchronize(c.handle)),
    ],
  ])('%s leaves the stream usable, also from a body or a fork', async (_, code, fail) => {
    const { stream, device } = world;
    using out = ints(0);
    device.setCurrent();
    const places = [
      (c) => fail(c, out),
      (c) => fail(c.fork(), out),
      (c) => c.while(c.createCondition(), (body) => fail(body, out)),
    ];
    for (const place of places) {
      const record = (c) => {
        cu.cuMemsetD32Async(c.use(out), 99, 1, c.handle);
        place(c);
      };
      expect(thrownBy(() => stream.capture(record)).code).toBe(code);
      stream.launch(k.add, one, out, 1);
    }
    cu.cuCtxSynchronize();
    run(stream.capture((c) => c.launch(k.add, one, out, 10)));
    expect(await read(out)).toEqual([13]);
  });

  test('DOT shows the kernels and the edges, and more on request', () => {
    using out = ints(0);
    using definition = world.stream.capture((c) => {
      c.fill(out, 0);
      c.launch(k.append, { grid: 37, block: 1 }, out, 1);
    });
    expect(definition.toDot()).toMatch(/^digraph [^]*append[^]*->/);
    const shape = /\\<\\<\\<37,/;
    expect([
      shape.test(definition.toDot()),
      shape.test(definition.toDot({ verbose: true })),
    ]).toEqual([false, true]);
  });
});
