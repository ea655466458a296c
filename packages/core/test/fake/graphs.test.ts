import { inspect } from 'node:util';
import {
  Device,
  Graph,
  GraphBuilder,
  GraphCondition,
  GraphDefinition,
  GraphMemoryResource,
  GraphNode,
  Program,
} from '@cuda-ts/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { seeded, thrownBy } from '../../../../test/support.js';

const code = new Program(`extern "C" {
  __global__ void mark(int* out, int value) {}
  __global__ void scale(float* out, float factor) {}
  __global__ void choose(cudaGraphConditionalHandle) {}
  }`).compileSync();
fake.declareKernel('mark', [8, 4]);
fake.declareKernel('scale', [8, 4]);
fake.declareKernel('choose', [8]);
const [mark, scale, choose] = ['mark', 'scale', 'choose'].map((name) => code.getKernel(name));
const [device, second] = Device.all();
const [stream, other] = [device.createStream(), device.createStream()];
const one = { grid: 1, block: 1 };
const out = stream.zeros(4, 'int32');
const resource = new GraphMemoryResource(device);

const marking = (builder, value = 0) => builder.launch(mark, one, out, value);

/** The values that one run gives to `mark`. */
function marks(graph) {
  fake.takeLaunches();
  graph.launch(stream);
  return fake.takeLaunches().map(({ parameters }) => parameters[1].readInt32LE());
}

function edgesOf({ nodes, edges }) {
  return edges.map(({ from, to }) => `${nodes.indexOf(from)}>${nodes.indexOf(to)}`).join(' ');
}

/** Whether edges lead from one node to the other: any, or only those of one type. */
function precedes({ edges }, first, last, only) {
  const found = new Set([first]);
  for (const node of found) {
    for (const { from, to, type } of edges)
      if (from === node && type === (only ?? type)) found.add(to);
  }
  return found.has(last);
}

describe('a capture', () => {
  test('makes the edges of its forks and joins, and launches nothing', () => {
    using event = device.createEvent();
    using definition = stream.capture((c) => {
      marking(c);
      const [left, right] = [c.fork(), c.fork()];
      marking(left);
      right.record(event);
      c.join(left);
      c.wait(event);
      expect(c.last).toEqual([c.definition.nodes[3]]);
    });
    expect(edgesOf(definition)).toBe('0>1 0>2 0>3 1>3 2>3');
    expect(definition.nodes.map(({ type }) => type)).toEqual([
      'kernel',
      'kernel',
      'record',
      'empty',
    ]);
    expect(fake.takeLaunches()).toEqual([]);
  });

  test('makes a programmatic edge only from a kernel', () => {
    using definition = stream.capture((c) => {
      const side = c.fork();
      marking(side);
      c.fill(out, 0);
      c.join(side);
      c.launch(mark, { ...one, programmaticStreamSerialization: true }, out, 0);
    });
    expect(definition.edges.map(({ type }) => type)).toEqual(['completion', 'programmatic']);
  });

  test.each([
    ['a wrong count', [out]],
    ['a fraction', [out, 0.5]],
    ['another dtype', [stream.zeros(1, 'float32'), 0]],
    ['a typed array', [new Int32Array(1), 0]],
    ['a strided view', [out.slice({ step: 2 }), 0]],
    ["another device's array", [second.createStream().zeros(1, 'int32'), 0]],
  ])('refuses %s as a launch does, as do updates', (_, args) => {
    const { code: expected, message } = thrownBy(() => stream.launch(mark, one, ...args));
    using definition = new GraphDefinition(device);
    const node = marking(definition.start(), 7);
    using graph = definition.instantiate();
    for (const attempt of [
      () => stream.capture((c) => c.launch(mark, one, ...args)),
      () => stream.launch(mark, { ...one, memorySyncDomain: 'remote' }, ...args),
      () => definition.after(node).launch(mark, one, ...args),
      () => node.update({ args }),
      () => graph.setArguments(node, ...args),
    ]) {
      expect(thrownBy(attempt)).toMatchObject({ code: expected, message });
    }
    expect([marks(graph), marks(definition.instantiate())]).toEqual([[7], [7]]);
  });

  const event = stream.record();
  test.each([
    ['sync', () => stream.sync()],
    ['done', () => other.done()],
    ['done', () => event.done()],
    ['sync', () => event.sync()],
    ['upload', () => other.upload(new Int32Array(1))],
    ['uploadSync', () => stream.uploadSync(new Int32Array(1))],
    ['download', () => stream.download(out)],
    ['downloadSync', () => other.downloadSync(out)],
    ['download', (c) => c.download(out)],
    ['sync', (c) => c.sync()],
    ['stream.callback', () => stream.callback(() => {})],
  ])('throws for %s() before the driver sees it', (name, wait) => {
    expect(() => stream.capture(wait)).toThrow(`${name}() cannot be called inside a capture`);
    expect(fake.takeCalls().filter((call) => !/^cuGraph(Create|Destroy)$/.test(call))).toEqual([]);
    stream.sync();
  });

  test('refuses a callback that is async, or returns a promise', async () => {
    let ran = false;
    expect(() => stream.capture(async () => (ran = true))).toThrow('must be synchronous');
    expect(() => stream.capture((c) => Promise.resolve().then(() => marking(c)))).toThrow(
      'must be synchronous',
    );
    await stream.done();
    expect(ran).toBe(false);
  });

  test('lets no work slip to the stream, to an outer builder or into a capture that is over', () => {
    expect(() => stream.capture(() => marking(stream))).toThrow('Queue the work on the builder');
    expect(() => stream.capture(() => other.wait(stream))).toThrow('is being captured');
    expect(() => stream.capture((c) => c.if(c.createCondition(), () => marking(c)))).toThrow(
      'only the builder that it is given',
    );
    let late;
    using definition = stream.capture((c) => (late = c));
    expect(() => marking(late)).toThrow('The capture is over');
    expect([definition.nodes, fake.takeLaunches()]).toEqual([[], []]);
  });

  test('cannot go on as if a body were whole after it threw', () => {
    const cause = new Error('Mine');
    const error = thrownBy(() =>
      stream.capture((c) =>
        thrownBy(() =>
          c.if(c.createCondition(), () => {
            throw cause;
          }),
        ),
      ),
    );
    expect([error.code, error.cause]).toEqual(['ERR_INVALID_STATE', cause]);
  });
});

describe('a definition', () => {
  test('runs any nodes in an order that its edges allow, and refuses just the cycles', () => {
    const index = fc.nat(7);
    const property = fc.property(fc.array(fc.tuple(index, index), { maxLength: 20 }), (pairs) => {
      using definition = new GraphDefinition(device);
      const nodes = Array.from({ length: 8 }, (_, i) => marking(definition.start(), i));
      const taken = [];
      const reaches = (a, b) => a === b || taken.some(([from, to]) => from === a && reaches(to, b));
      const refused = pairs.filter(([from, to]) => {
        const connect = () => definition.connect(nodes[from], nodes[to]);
        if (reaches(to, from)) return !thrownBy(connect).message.includes('cycle');
        connect();
        taken.push([from, to]);
        return false;
      });
      using graph = definition.instantiate();
      const order = marks(graph);
      expect([
        refused,
        taken.filter(([from, to]) => order.indexOf(from) > order.indexOf(to)),
      ]).toEqual([[], []]);
    });
    fc.assert(property, seeded);
  });

  test('tells what its nodes are, and keeps that from later changes to the originals', () => {
    using definition = new GraphDefinition(device);
    const config = { grid: [2, 3], block: 1 };
    const first = definition.start().launch(mark, config, out, 4);
    const last = definition.after(first).fill(out, 1);
    config.grid[0] = 9;
    first.update({ config: { block: 5 } });
    expect(first.parameters).toEqual({
      kernel: mark,
      config: { grid: [2, 3], block: 5 },
      args: [out, 4],
    });
    expect([
      first.successors[0] === last,
      last.predecessors[0] === first,
      first.definition === definition,
    ]).toEqual([true, true, true]);
    definition.remove(first);
    expect(
      [first, last, definition, definition.instantiate()].map((each) => inspect(each)),
    ).toEqual([
      'GraphNode (kernel mark, removed)',
      'GraphNode (fill)',
      'GraphDefinition (device 0, 1 node)',
      'Graph (device 0)',
    ]);
    expect([last.predecessors, definition.id, last.localId]).toEqual([[], undefined, undefined]);
  });

  test('orders each use of graph memory after its allocation, and its free after them all', () => {
    using definition = new GraphDefinition(device);
    const array = definition.start().empty(1, 'int32', { resource });
    const chain = definition.start();
    chain.fill(array, 1);
    chain.copy(array, out.slice({ stop: 1 }));
    definition.start().if(definition.createCondition(), (body) => body.fill(array, 2));
    definition.start().free(array);
    expect(edgesOf(definition)).toBe('0>1 1>2 0>3 2>4 3>4');
    expect(array.closed).toBe(true);
  });

  test('orders graph memory among any nodes, and does not count on a kernel that starts early', () => {
    const step = fc.record({
      kind: fc.constantFrom('allocate', 'use', 'use', 'useInBody', 'other', 'early', 'free'),
      after: fc.array(fc.nat(3), { maxLength: 2 }),
      pick: fc.nat(),
    });
    const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      using definition = new GraphDefinition(device);
      const { bodies } = definition.start().if(definition.createCondition(), () => {});
      const [open, orders] = [[], []];
      for (const { kind, after, pick } of steps) {
        const { nodes } = definition;
        const c = definition.after(...after.map((back) => nodes.at(-1 - back) ?? nodes[0]));
        const memory = open[pick % open.length];
        if (kind === 'allocate' || !memory) {
          open.push({ array: c.empty(1, 'int32', { resource }), users: c.last });
        } else if (kind === 'free') {
          const node = c.free(open.splice(open.indexOf(memory), 1)[0].array);
          orders.push(...memory.users.map((user) => [user, node]));
        } else if (kind === 'use') {
          memory.users.push(c.launch(mark, one, memory.array, 0));
          orders.push([memory.users[0], c.last[0]]);
        } else if (kind === 'useInBody') {
          // The conditional node is older than the memory, which may therefore follow it.
          if (precedes(definition, nodes[0], memory.users[0])) continue;
          bodies[0].start().fill(memory.array, 0);
          memory.users.push(nodes[0]);
          orders.push([memory.users[0], nodes[0]]);
        } else {
          c.launch(mark, { ...one, programmaticStreamSerialization: kind === 'early' }, out, 0);
        }
      }
      const strict = orders.filter(([from, to]) => !precedes(definition, from, to, 'completion'));
      expect(strict).toEqual([]);
    });
    fc.assert(property, seeded);
  });

  const foreign = new GraphDefinition(device);
  const [strange, strangeCondition] = [marking(foreign.start()), foreign.createCondition()];
  const inBody = (definition, record) =>
    definition.start().if(definition.createCondition(), record);
  test.each([
    ['another graph', (d) => d.after(strange)],
    ['no edge', (d, node) => d.disconnect(node, node)],
    ['has been removed', (d, node) => [d.remove(node), d.after(node)]],
    [
      'only join two kernels',
      (d, node) => d.connect(d.start().record(), node, { type: 'programmatic' }),
    ],
    ['only the graph that made it', (d) => d.start().launch(choose, one, strangeCondition)],
    ['only the graph that made it', (d) => stream.launch(choose, one, d.createCondition())],
    ['must be a value of that type', (d) => d.start().launch(mark, one, out, d.createCondition())],
    ['no if, while or switch node uses', (d) => [d.createCondition(), d.instantiate()]],
    [
      'Each needs its own',
      (d) => d.start().while(inBody(d, () => {}).parameters.condition, () => {}),
    ],
    ["cannot have a node of type 'callback'", (d) => inBody(d, (body) => body.callback(() => {}))],
    [
      "cannot have a node of type 'allocate'",
      (d) => inBody(d, (body) => body.allocate(4, { resource })),
    ],
    ['part of its graph', (d) => inBody(d, () => {}).bodies[0].instantiate()],
    ['The number of cases', (d) => d.start().switch(d.createCondition(), [])],
    ['cannot be embedded', (d) => [inBody(d, () => {}), foreign.start().embed(d)]],
    ['embedded in itself', (d) => d.start().embed(d)],
    ['is on device 1', (d) => d.start().embed(new GraphDefinition(second))],
    ['is on device 0', (d) => d.instantiate().launch(second.createStream())],
    ['use embed(definition)', (d) => d.instantiate().launch(d.start())],
    ['Nothing can be removed', (d, node) => [d.start().allocate(4, { resource }), d.remove(node)]],
    ['has an instance', (d) => [d.instantiate(), d.start().allocate(4, { resource })]],
    ['from a GraphMemoryResource', (d) => d.start().free(out)],
    ['does not exist until', (d) => stream.fill(d.start().allocate(4, { resource }), 0)],
    ['a handle only inside', (d) => d.start().handle],
    ['take a builder from fork()', (d) => d.start().wait(other)],
    [
      'definition.connect(',
      (d) => d.start().launch(mark, { ...one, programmaticEvent: 1 }, out, 0),
    ],
    ['has no option', (d) => d.instantiate({ autoFree: true })],
    ['has no option', (d) => d.toDot({ kernels: true })],
    ['has no option', (d, node) => node.update({ grid: 2 })],
    ['callback in a graph', (d) => d.start().callback(() => {}, { signal: AbortSignal.abort() })],
    ['takes 2 arguments', (d, node) => node.update({ args: Array(2 ** 31) })],
    ['nothing to update', (d) => d.start().record().update({})],
    [
      'only grid, block and sharedMemory',
      (d, node) => node.update({ config: { memorySyncDomain: 'remote' } }),
    ],
    ['must have elements of float32', (d, node) => node.update({ kernel: scale })],
    [
      'other operations',
      (d) => d.start().fill(stream.zeros(1, 'float64'), 0).update({ value: 0.1 }),
    ],
    ['added after instantiate()', (d) => d.instantiate().setArguments(marking(d.start()), out, 0)],
    ['must be a kernel node', (d) => d.instantiate().setArguments(d.start().record())],
    [
      'can be disabled',
      (d) => ((node) => d.instantiate().setEnabled(node, false))(d.start().record()),
    ],
    [
      'by which the driver finds it',
      (d, node) => ((g) => [d.remove(node), g.setArguments(node, out, 0)])(d.instantiate()),
    ],
    [
      'has 0 nodes where the graph has 1',
      (d) => d.instantiate().update(new GraphDefinition(device)),
    ],
    [
      "'fill' in place of one of type 'kernel'",
      (d) => d.instantiate().update(stream.capture((c) => c.fill(out, 0))),
    ],
    ['has been closed', (d) => [d.close(), d.start()]],
    [
      'has been closed',
      (d) =>
        d.start().launch(
          mark,
          {
            grid: 1,
            get block() {
              return d.close() ?? 1;
            },
          },
          out,
          0,
        ),
    ],
  ])('refuses misuse, and says: %s', (message, misuse) => {
    using definition = new GraphDefinition(device);
    const error = thrownBy(() => misuse(definition, marking(definition.start())));
    expect([error.message, error.code]).toEqual([
      expect.stringContaining(message),
      expect.stringMatching(/^ERR_/),
    ]);
  });

  test('has no other way to be made', () => {
    for (const Class of [Graph, GraphBuilder, GraphCondition, GraphNode, GraphDefinition]) {
      expect(thrownBy(() => new Class({})).code).toBe('ERR_INVALID_ARG_TYPE');
    }
  });
});

describe('a graph', () => {
  test('and its definition change apart from each other', () => {
    let node;
    using definition = stream.capture((c) => (node = marking(c, 1)));
    using first = definition.instantiate();
    node.update({ args: [out, 2] });
    using later = definition.instantiate();
    expect([marks(first), marks(later)]).toEqual([[1], [2]]);
    first.setArguments(node, out, 3);
    expect([marks(first), marks(later), node.parameters.args[1]]).toEqual([[3], [2], 2]);
  });

  test('keeps a node off through updates, and a grid of 0 does not turn one off for good', () => {
    const build = (value) => stream.capture((c) => [marking(c, value), marking(c, value + 1)]);
    using definition = build(1);
    using next = build(5);
    using graph = definition.instantiate();
    const [a, b] = definition.nodes;
    graph.setEnabled(a, false);
    for (const node of [a, b]) graph.updateNode(node, { config: { grid: 0 } });
    expect(marks(graph)).toEqual([]);
    graph.update(next);
    expect([marks(graph), graph.isEnabled(next.nodes[0])]).toEqual([[6], false]);
  });

  test('after a whole update, new arguments go to the new kernel', () => {
    using definition = stream.capture((c) => marking(c));
    using graph = definition.instantiate();
    graph.update(stream.capture((c) => c.launch(scale, { grid: 4, block: 1 }, null, 1)));
    graph.setArguments(definition.nodes[0], null, 0.5);
    graph.launch(stream);
    expect(fake.takeLaunches()).toMatchObject([{ kernel: 'scale', grid: [4, 1, 1] }]);
  });
});
