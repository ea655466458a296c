import { CUdevice_attribute, CUresult } from '@cuda-ts/bindings/driver';
import { Device, GraphDefinition, GraphMemoryResource, Program } from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { thrownBy } from '../../../../test/support.js';

const code = new Program(`extern "C" {
  __global__ void touch(int*) {}
  __global__ void choose(cudaGraphConditionalHandle) {}
  __global__ void start(cudaGraphExec_t) {}
  }`).compileSync();
const [touch, choose, start] = ['touch', 'choose', 'start'].map((name) => {
  fake.declareKernel(name, [8]);
  return code.getKernel(name);
});
const device = Device.get();
const stream = device.createStream();
const one = { grid: 1, block: 1 };
const resource = new GraphMemoryResource(device);

const touching = (on, config = {}) =>
  on.capture((c) => c.launch(touch, { ...one, ...config }, null));

describe('a green context outlasts the runs of a graph', () => {
  test.each([
    ['from its stream', (inner) => inner.instantiate()],
    [
      'that has a child from its stream',
      (inner) => {
        using outer = stream.capture((c) => c.embed(inner));
        return outer.instantiate();
      },
    ],
    [
      'that was updated from its stream',
      (inner) => {
        using first = touching(stream);
        const graph = first.instantiate();
        graph.update(inner);
        return graph;
      },
    ],
  ])('%s', async (_, make) => {
    const { groups } = device.multiprocessors.split({ count: 8 });
    const green = device.createGreenContextSync({ multiprocessors: groups });
    const own = green.createStream();
    const definition = touching(own);
    const graph = make(definition);
    for (const each of [definition, own, green]) each.close();
    {
      using _ = holding(stream);
      graph.launch(stream);
      graph.close();
      expect(fake.live('green contexts')).toBe(1);
    }
    await expect.poll(() => fake.live('green contexts')).toBe(0);
  });
});

describe('a kernel that would fault is refused:', () => {
  test('with the condition of a child that has no node for it', () => {
    using child = stream.capture((c) => c.launch(choose, one, c.createCondition()));
    expect(() => stream.capture((c) => c.embed(child))).toThrow('no if, while or switch node uses');
  });

  test('with a condition that is newer than the graph', () => {
    using definition = new GraphDefinition(device);
    const node = definition.start().launch(choose, one, 0);
    using graph = definition.instantiate();
    const condition = definition.createCondition();
    expect(() => graph.setArguments(node, condition)).toThrow('after instantiate()');
    definition.start().if(condition, () => {});
    expect(() => graph.setArguments(node, condition)).toThrow('after instantiate()');
  });

  test('with a graph that is not for the device to launch', () => {
    using definition = touching(stream);
    using graph = definition.instantiate();
    expect(() => stream.capture((c) => c.launch(start, one, graph))).toThrow('deviceLaunch');
  });
});

test('graphs cannot keep each other, since neither could then be released', () => {
  const before = fake.live('executables');
  {
    using definition = stream.capture((c) => c.launch(start, one, null));
    const [node] = definition.nodes;
    using a = definition.instantiate({ deviceLaunch: true });
    using b = definition.instantiate({ deviceLaunch: true });
    using next = stream.capture((c) => c.launch(start, one, a));
    a.setArguments(node, b);
    for (const attempt of [
      () => a.setArguments(node, a),
      () => b.setArguments(node, a),
      () => b.update(next),
    ]) {
      expect(attempt).toThrow('Pass its handle');
    }
    b.setArguments(node, a.handle);
  }
  expect(fake.live('executables')).toBe(before);
});

describe('an update', () => {
  test('does not drop a priority silently', () => {
    using plain = touching(stream);
    using urgent = touching(stream, { priority: 0 });
    using parent = stream.capture((c) => c.embed(plain));
    using graph = plain.instantiate();
    using outer = parent.instantiate();
    expect(() => graph.update(urgent)).toThrow('useNodePriority');
    expect(() => outer.updateNode(parent.nodes[0], { definition: urgent })).toThrow(
      'useNodePriority',
    );
    for (const useNodePriority of [true, false]) {
      using told = plain.instantiate({ useNodePriority });
      told.update(urgent);
    }
  });

  test("of the grid keeps the node's access policy, whatever has become of the original", () => {
    fake.setAttribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 64);
    const before = fake.live('allocations');
    const accessPolicy = { memory: stream.allocate(64), hitRatio: 1 };
    const definition = touching(stream, { accessPolicy });
    const [node] = definition.nodes;
    using graph = definition.instantiate();
    for (const each of [definition, accessPolicy.memory]) each.close();
    accessPolicy.hitRatio = 0.5;
    graph.updateNode(node, { config: { grid: 3 } });
    graph.launch(stream);
    expect(fake.takeLaunches()).toMatchObject([{ grid: [3, 1, 1] }]);
    expect(fake.live('allocations')).toBe(before + 1);
  });

  test('can give a node back the graph memory that it began with', () => {
    using definition = new GraphDefinition(device);
    using array = definition.start().empty(1, 'int32', { resource });
    const [node, apart] = [array, null].map((arg) => definition.start().launch(touch, one, arg));
    using graph = definition.instantiate();
    for (const args of [[null], [array]]) {
      graph.updateNode(node, { args });
      node.update({ args });
    }
    expect(() => graph.setArguments(apart, array)).toThrow('edges were not made for');
    expect(() => apart.update({ args: [array] })).toThrow('edges were not made for');
  });

  test('never names a node that the driver has destroyed', () => {
    using definition = touching(stream);
    using next = touching(stream);
    using graph = definition.instantiate();
    const [node] = definition.nodes;
    graph.updateNode(node, { config: { grid: 0 } });
    definition.remove(node);
    expect(() => graph.update(next)).toThrow('by which the driver finds it');
    expect(fake.takeCalls()).not.toContain('cuGraphExecUpdate');
  });

  test('that the driver refuses is a mismatch', () => {
    using child = touching(stream);
    using definition = stream.capture((c) => c.embed(child));
    using graph = definition.instantiate();
    fake.fail('cuGraphExecNodeSetParams', CUresult.CUDA_ERROR_INVALID_VALUE);
    expect(thrownBy(() => graph.updateNode(definition.nodes[0], {}))).toMatchObject({
      code: 'ERR_GRAPH_MISMATCH',
      cause: { code: 'CUDA_ERROR_INVALID_VALUE' },
    });
  });
});

test('closing graph memory is quiet when its capture cannot take the free', () => {
  const record = (c) => {
    const array = c.empty(1, 'int32', { resource });
    c.definition.close();
    array.close();
    throw new Error('Mine');
  };
  expect(() => stream.capture(record)).toThrow('Mine');
});

test('a wait follows the last node that records its event now', () => {
  using definition = new GraphDefinition(device);
  using first = stream.record();
  using second = stream.record();
  const [a, b, c] = [0, 1, 2].map(() => definition.start().record(first));
  const followed = (event) =>
    definition.nodes.indexOf(definition.start().wait(event).predecessors[0]);
  expect([followed(first), followed(second)]).toEqual([2, -1]);
  definition.remove(c);
  a.update({});
  expect(followed(first)).toBe(1);
  b.update({ event: second });
  expect([followed(first), followed(second)]).toEqual([0, 1]);
  first.close();
  expect(thrownBy(() => followed(first)).code).toBe('ERR_CLOSED');
});
