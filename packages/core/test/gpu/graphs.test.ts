import * as cu from '@cuda-ts/bindings/driver';
import {
  DeviceMemoryResource,
  GraphDefinition,
  GraphMemoryResource,
  ManagedMemoryResource,
  PinnedMemoryResource,
  Program,
  VirtualMemoryResource,
} from '@cuda-ts/core';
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

describeOnGpu('changing a graph', () => {
  const world = withKernels();
  const { k, read, ints } = world;

  test('new arguments reach later launches, and not those that are queued', async () => {
    const { stream } = world;
    using out = ints(0);
    let node;
    using definition = stream.capture((c) => (node = c.launch(k.append, one, out, 0)));
    using graph = definition.instantiate({ uploadStream: stream });
    const open = world.hold(stream);
    for (const digit of [1, 2, 3]) {
      graph.setArguments(node, out, digit);
      graph.launch(stream);
    }
    open();
    expect(await read(out)).toEqual([123]);
  });

  test('every kind of node can be updated, in the graph or in its definition', async () => {
    const { stream, other, device } = world;
    for (const inGraph of [true, false]) {
      using out = ints(0, 0, 0, 0, 0);
      const at = (i) => out.slice({ start: i, stop: i + 1 });
      const [early, late] = [0, 1].map(() => stream.record());
      const [calls, event] = [[], device.createEvent()];
      const setting = (value) => other.capture((c) => c.launch(k.set, one, at(4), value));
      let changes;
      using definition = stream.capture((c) => {
        changes = [
          [c.wait(early), { event: late }],
          [c.launch(k.set, one, at(0), 5), { kernel: k.add, config: { block: 3 } }],
          [c.copy(at(0), at(1)), { destination: at(2) }],
          [c.fill(at(3), 1), { value: -8 }],
          [c.embed(setting(1)), { definition: setting(2) }],
          [c.callback(() => calls.push('old')), { callback: () => calls.push('new') }],
          [c.record(device.createEvent()), { event }],
        ];
      });
      if (!inGraph) for (const [node, change] of changes) node.update(change);
      using graph = definition.instantiate();
      if (inGraph) for (const [node, change] of changes) graph.updateNode(node, change);
      graph.launch(stream);
      await stream.done();
      expect([await read(out), calls, event.isDone]).toEqual([[15, 0, 15, -8, 2], ['new'], true]);
    }
  });

  test('nodes are turned off and on, by request or by a grid of 0', async () => {
    const { stream } = world;
    using out = ints(0);
    using wide = stream.zeros(1, 'float64');
    let nodes, fill;
    using definition = stream.capture((c) => {
      c.fill(out, 0);
      nodes = [1, 2, 3].map((digit) => c.launch(k.append, one, out, digit));
      fill = c.fill(wide, 0.1);
    });
    using graph = definition.instantiate();
    const result = async () => {
      graph.launch(stream);
      return [...(await read(out)), ...(await read(wide))];
    };
    graph.setEnabled(nodes[1], false);
    graph.setEnabled(fill, false);
    graph.setArguments(nodes[1], out, 5);
    expect(await result()).toEqual([13, 0]);
    graph.updateNode(nodes[0], { config: { grid: 0 } });
    graph.setEnabled(nodes[1], true);
    graph.setEnabled(fill, true);
    expect(await result()).toEqual([53, 0.1]);
    graph.updateNode(nodes[0], { config: { grid: 1 } });
    expect(await result()).toEqual([153, 0.1]);
  });

  // Each gives the array to fill, and may allocate it in the graph.
  const destinations = {
    'pool memory': (stream) => stream.zeros(4, 'int32'),
    'unpooled memory': (stream) =>
      stream.zeros(4, 'int32', {
        resource: new DeviceMemoryResource(stream.device, { pooled: false }),
      }),
    'virtual memory': (stream) =>
      stream.zeros(4, 'int32', { resource: new VirtualMemoryResource(stream.device) }),
    'pinned memory': (stream) =>
      stream.zeros(4, 'int32', { resource: new PinnedMemoryResource(stream.device) }),
    'managed memory': (stream) =>
      stream.zeros(4, 'int32', { resource: new ManagedMemoryResource(stream.device) }),
    'graph memory': (stream, c) =>
      c.zeros(4, 'int32', { resource: new GraphMemoryResource(stream.device) }),
    rows: (stream) => stream.zeros([2, 1024], 'int32').slice({}, { stop: 256 }),
    'wide elements': (stream) => stream.zeros(4, 'float64'),
  };

  test.each(Object.keys(destinations))(
    'a fill of %s that is off still orders the rest',
    async (name) => {
      const { stream, other } = world;
      using out = ints(0);
      let array, fill, copy;
      using definition = stream.capture((c) => {
        array = destinations[name](other, c);
        c.launch(k.pause, one, 5);
        c.launch(k.append, one, out, 1);
        fill = c.fill(array, 7);
        copy = c.copy(out, c.empty(1, 'int32'));
      });
      using graph = definition.instantiate();
      const result = async () => {
        graph.launch(stream);
        return [...(await read(out)), ...new Set(await read(array))];
      };
      for (const node of [fill, copy]) graph.setEnabled(node, false);
      expect(await result()).toEqual([1, 0]);
      graph.updateNode(fill, { value: 9 });
      expect(await result()).toEqual([11, 0]);
      graph.setEnabled(fill, true);
      expect(await result()).toEqual([111, 9]);
    },
  );

  test('a whole update takes all values, and pairs the nodes as the driver does', async () => {
    const { stream, device } = world;
    using out = ints(0, 0);
    const at = (start) => out.slice({ start });
    // Two chains, added in different orders.
    const build = (order, base) => {
      const definition = new GraphDefinition(device);
      const [chains, nodes] = [
        [definition.start(), definition.start()],
        [[], []],
      ];
      for (const i of order) {
        nodes[i].push(chains[i].launch(k.append, one, at(i), base + 2 * i + nodes[i].length));
      }
      return { definition, nodes };
    };
    const [first, second] = [build([0, 0, 1, 1], 1), build([1, 0, 0, 1], 5)];
    using graph = first.definition.instantiate();
    graph.setEnabled(first.nodes[0][1], false);
    graph.update(second.definition);
    second.definition.close();
    graph.setArguments(second.nodes[1][0], at(1), 9);
    graph.launch(stream);
    expect(await read(out)).toEqual([5, 98]);
  });

  test('a fill stays off through a whole update', async () => {
    const { stream } = world;
    using out = ints(0);
    const [first, second] = [1, 2].map((value) => stream.capture((c) => c.fill(out, value)));
    using graph = first.instantiate();
    graph.setEnabled(first.nodes[0], false);
    graph.update(second);
    graph.launch(stream);
    expect(await read(out)).toEqual([0]);
    graph.setEnabled(first.nodes[0], true);
    graph.launch(stream);
    expect(await read(out)).toEqual([2]);
  });

  test('an update that the driver refuses says so, and leaves the graph as it was', async () => {
    const { stream } = world;
    using out = ints(0);
    const build = (cooperative, value) =>
      stream.capture((c) => c.launch(k.set, { ...one, cooperative }, out, value));
    using graph = build(false, 1).instantiate();
    expect(thrownBy(() => graph.update(build(true, 2))).code).toBe('ERR_GRAPH_MISMATCH');
    graph.launch(stream);
    expect(await read(out)).toEqual([1]);
  });
});
