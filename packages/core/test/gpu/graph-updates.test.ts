import {
  DeviceMemoryResource,
  GraphDefinition,
  GraphMemoryResource,
  ManagedMemoryResource,
  PinnedMemoryResource,
  VirtualMemoryResource,
} from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { thrownBy } from '../../../../test/support.js';
import { withKernels } from './graph-kernels.js';
import { one } from './kernels.js';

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
