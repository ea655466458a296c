import { setImmediate } from 'node:timers/promises';
import { cuGraphDestroy, cuStreamBeginCapture, cuStreamEndCapture } from '@cuda-ts/bindings/driver';
import { Device, GraphDefinition, GraphMemoryResource, ObjectCode, Program } from '@cuda-ts/core';
import { describe, expect, test, vi } from 'vitest';
import { failEachCall, holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import {
  isPending,
  pattern,
  printed,
  rejectionOf,
  runScript,
  sameBytes,
} from '../../../../test/support.js';

const source = 'extern "C" __global__ void touch(int*) {}';
const code = new Program(source).compileSync();
fake.declareKernel('touch', [8]);
const touch = code.getKernel('touch');
const device = Device.get();
const [stream, other] = [device.createStream(), device.createStream()];
const one = { grid: 1, block: 1 };
const resource = new GraphMemoryResource(device);
stream.launch(touch, one, null);

/** How far some counts of the fake driver are from where they are now. */
function counting(...names) {
  const before = names.map((name) => fake.live(name));
  return () => names.map((name, i) => fake.live(name) - before[i]);
}

const inChild = (script) =>
  runScript(`
    import { fake } from './test/fake-driver/load.mjs';
    import { Device, Program } from '@cuda-ts/core';
    const device = Device.get();
    const stream = device.createStream();
    ${script}`);

describe('a graph keeps', () => {
  test('its arrays, code and events until it is closed and its runs are over', async () => {
    const live = counting('allocations', 'libraries', 'graphs', 'executables');
    const [array, own, event] = [
      stream.zeros(1, 'int32'),
      ObjectCode.deserialize(code.serialize()),
      device.createEvent(),
    ];
    const definition = stream.capture((c) => {
      c.launch(own.getKernel('touch'), one, array);
      c.record(event);
    });
    const graph = definition.instantiate();
    for (const each of [array, own, event, definition]) each.close();
    expect(live()).toEqual([1, 1, 1, 1]);
    {
      using _ = holding(other);
      graph.launch(other);
      graph.close();
      expect(live()[1]).toBe(1);
    }
    await expect.poll(live).toEqual([0, 0, 0, 0]);
  });

  test('an argument only until it is replaced, and its node only until it is removed', () => {
    const live = counting('allocations');
    const arrays = [0, 1, 2].map(() => stream.zeros(1, 'int32'));
    const definition = new GraphDefinition(device);
    const [node, removed] = [0, 1].map((i) => definition.start().launch(touch, one, arrays[i]));
    definition.remove(removed);
    const graph = definition.instantiate();
    graph.setArguments(node, arrays[2]);
    for (const array of arrays) array.close();
    expect(live()).toEqual([2]);
    graph.updateNode(node, { config: { grid: 2 } });
    definition.close();
    expect(live()).toEqual([1]);
    graph.launch(stream);
    graph.close();
    expect(live()).toEqual([0]);
  });

  test('graph memory that is left open until both are closed, and no run adds to it', async () => {
    const live = counting('allocations');
    let result;
    const definition = stream.capture((c) => {
      using scratch = c.zeros(1, 'int32', { resource });
      result = c.empty(1, 'int32', { resource });
      c.fill(scratch, 6);
      c.copy(scratch, result);
    });
    const graph = definition.instantiate();
    for (let i = 0; i < 3; i++) graph.launch(stream);
    for (const each of [graph, definition]) each.close();
    expect([live(), stream.downloadSync(result)[0]]).toEqual([[1], 6]);
    result.close();
    expect(live()).toEqual([0]);
  });

  test('nothing once it is dropped', () => {
    const script = `
      const array = stream.zeros(1, 'int32');
      const before = fake.live('allocations');
      let callback = (() => () => {})();
      const weak = new WeakRef(callback);
      stream.capture((c) => {
        c.if(c.createCondition(), (body) => body.copy(body.zeros(1, 'int32'), array)).bodies;
        c.callback(callback);
      }).instantiate().launch(stream);
      callback = undefined;
      const left = () => [fake.live('graphs'), fake.live('executables'), fake.live('allocations') - before, weak.deref() ? 1 : 0];
      for (let i = 0; i < 100 && left().some(Boolean); i++) {
        await new Promise((resolve) => setTimeout(resolve, 10));
        gc();
      }
      console.log(left().join());`;
    expect(inChild(script)).toEqual(printed('0,0,0,0'));
  });
});

test('a launch waits for the allocation of an operand, and finishes its upload', async () => {
  const data = pattern(2 ** 24);
  using to = stream.empty(data.length, 'uint8');
  const held = holding(other);
  using from = other.empty(data.length, 'uint8');
  using definition = stream.capture((c) => c.copy(from, to));
  using graph = definition.instantiate();
  graph.launch(stream);
  expect(await isPending(stream.done())).toBe(true);
  held[Symbol.dispose]();
  const upload = other.upload(data, { into: from });
  graph.launch(stream);
  expect(sameBytes(await stream.download(to), data)).toBe(true);
  await upload;
});

test('a wait for an event keeps its recording when a graph takes the event over', async () => {
  using event = device.createEvent();
  const [first, second] = [holding(stream), holding(other)];
  const early = stream.record(event).done();
  using definition = other.capture((c) => c.record(event));
  using graph = definition.instantiate();
  expect(event.isDone).toBe(false);
  graph.launch(other);
  const late = event.done();
  first[Symbol.dispose]();
  await early;
  expect(await isPending(late)).toBe(true);
  second[Symbol.dispose]();
  await late;
});

test('what is closed while the driver captures its stream is freed afterwards', async () => {
  const live = counting('allocations');
  using own = device.createStream();
  const array = own.zeros(1, 'int32');
  own.wait(other);
  other.use(array);
  device.setCurrent();
  cuStreamBeginCapture(own.handle, 0);
  array.close();
  expect(live()).toEqual([1]);
  cuGraphDestroy(cuStreamEndCapture(own.handle));
  await expect.poll(live).toEqual([0]);
});

test("a builder's handle is gone with its capture, whether that throws or not", () => {
  const live = counting('streams', 'graphs');
  const take = (c) => [c.handle, c.fork().handle];
  stream.capture(take).close();
  expect(() => stream.capture((c) => c.fill(take(c), 0))).toThrow('destination must be');
  expect(live()).toEqual([0, 0]);
});

test('a fill that is off writes nothing, through any update, and is never disabled in the driver', () => {
  const live = counting('allocations');
  {
    using array = stream.zeros(2, 'int32');
    const build = (value) => stream.capture((c) => c.fill(array, value));
    using definition = build(1);
    using next = build(3);
    using graph = definition.instantiate();
    const [node] = definition.nodes;
    const after = (change) => {
      change();
      graph.launch(stream);
      return stream.downloadSync(array)[0];
    };
    const results = [
      () => graph.setEnabled(node, false),
      () => graph.updateNode(node, { value: 2 }),
      () => graph.update(next),
      () => graph.setEnabled(node, true),
      () => graph.updateNode(node, { destination: array.slice({ stop: 0 }), value: 4 }),
      () => graph.updateNode(node, { destination: array }),
    ].map(after);
    expect(results).toEqual([0, 0, 0, 3, 3, 4]);
  }
  expect(live()).toEqual([0]);
});

test.each(['allocate', 'zeros'])("a builder's %s has only the options of a stream's", (name) => {
  const args = name === 'zeros' ? [1, 'int32'] : [4];
  expect(() => stream.capture((c) => void c[name](...args, { output: true }))).toThrow(
    `${name} has no option 'output'`,
  );
});

describe('callbacks', () => {
  test("of a stream and of graphs come in the stream's order, before done() resolves", async () => {
    const seen = [];
    using definition = stream.capture((c) => c.callback(() => seen.push('graph')));
    const graph = definition.instantiate();
    void stream.callback(() => seen.push('first'));
    await stream.done();
    {
      using _ = holding(stream);
      graph.launch(stream);
      graph.close();
      definition.close();
      for (let i = 0; i < 50; i++) void stream.callback(() => seen.push(i));
      await setImmediate();
      expect(seen).toEqual(['first']);
    }
    await stream.done();
    expect(seen).toEqual(['first', 'graph', ...Array(50).keys()]);
  });

  test('reject with what they throw, or for an abort, and the rest still run', async () => {
    const [error, aborted, controller] = [new Error('Mine'), vi.fn(), new AbortController()];
    const held = holding(stream);
    const throwing = rejectionOf(
      stream.callback(() => {
        throw error;
      }),
    );
    const aborting = rejectionOf(stream.callback(aborted, { signal: controller.signal }));
    const last = stream.callback(() => 3);
    controller.abort();
    expect((await aborting).name).toBe('AbortError');
    held[Symbol.dispose]();
    expect([await throwing, await last, aborted.mock.calls]).toEqual([error, 3, []]);
  });

  test('keep the process up until they have run, and no longer', () => {
    const script = `
      const graph = stream.capture((c) => c.callback(() => console.log('called'))).instantiate();
      fake.hold(stream.handle, 100);
      graph.launch(stream);`;
    expect(inChild(script)).toEqual(printed('called'));
  });

  test('do not run after a fault, and closing stays quiet', () => {
    const script = `
      const definition = stream.capture((c) => c.callback(() => console.log('graph')));
      const graph = definition.instantiate();
      fake.hold(stream.handle);
      graph.launch(stream);
      const pending = stream.callback(() => console.log('stream'));
      fake.fault(0, 700);
      await pending.catch((error) => console.log(error.code));
      try { graph.launch(stream); } catch (error) { console.log(error.code); }
      graph.close();
      definition.close();`;
    expect(inChild(script)).toEqual(printed('ERR_CONTEXT_LOST\nERR_CONTEXT_LOST'));
  });
});

describe('a failing driver call leaks nothing', () => {
  test('in building, changing and running a graph', async () => {
    const scenario = async () => {
      using array = stream.zeros(4, 'int32');
      using event = stream.record();
      using child = stream.capture((c) => c.launch(touch, one, array));
      let kernel, copy;
      using definition = stream.capture((c) => {
        c.wait(event);
        kernel = c.launch(touch, { ...one, memorySyncDomain: 'remote' }, array);
        copy = c.copy(array.slice({ stop: 3 }), array.slice({ start: 1 }));
        c.embed(child);
        c.callback(() => {});
      });
      definition.connect(definition.nodes[0], copy);
      definition.disconnect(definition.nodes[0], copy);
      definition.remove(definition.start().fill(array, 0));
      copy.update({});
      using graph = definition.instantiate({ uploadStream: stream });
      graph.updateNode(copy, {});
      graph.setEnabled(kernel, false);
      graph.update(definition);
      graph.launch(other);
      await other.done();
    };
    expect(await failEachCall(scenario, { except: ['cuEventQuery'] })).toEqual([]);
  });

  test('in conditionals and graph memory', async () => {
    const scenario = () => {
      using definition = stream.capture((c) => {
        using array = c.zeros(1, 'int32', { resource });
        c.if(c.createCondition({ default: 1 }), (body) => body.launch(touch, one, array));
      });
      using graph = definition.instantiate();
      graph.launch(stream);
    };
    expect(await failEachCall(scenario)).toEqual([]);
  });

  test('in launch attributes and callbacks', async () => {
    const scenario = async () => {
      using event = device.createEvent({ timing: false });
      stream.launch(touch, { ...one, programmaticEvent: event }, null);
      await stream.callback(() => {});
    };
    expect(await failEachCall(scenario)).toEqual([]);
  });
});

describe('the dropped arrays of a definition are reclaimed', () => {
  test.each([
    [
      'within the turn, if it had graph memory and memory runs out',
      `stream.capture((c) => [c.empty(1, 'int32', { resource }).close(), c.fill(x, 0)]).close();`,
      `fake.fail('cuMemAllocFromPoolAsync', 2);
       stream.allocate(2 ** 22).close();`,
    ],
    [
      'if it is dropped too, after a body threw',
      `const c = new GraphDefinition(stream.device).start();
       c.fill(x, 0);
       try { c.if(c.createCondition(), () => { throw new Error('Mine'); }); } catch {}`,
      `for (let i = 0; i < 100 && fake.live('allocations') > 0; i++) {
         gc();
         await new Promise((resolve) => setTimeout(resolve, 20));
       }`,
    ],
  ])('%s', (_, record, reclaim) => {
    const script = `
      const { GraphDefinition, GraphMemoryResource } = await import('@cuda-ts/core');
      const resource = new GraphMemoryResource(stream.device);
      function record() {
        const x = stream.empty(2 ** 21, 'uint8');
        ${record}
      }
      record();
      ${reclaim}
      stream.sync();
      console.log(fake.live('allocations'));`;
    expect(inChild(script)).toEqual(printed('0'));
  });
});

describe('the driver waits for all kernels to destroy a graph', () => {
  const conditional = () => stream.capture((c) => c.if(c.createCondition(), () => {}));
  const plain = () => stream.capture((c) => c.launch(touch, one, null));

  test.each([
    ['with a conditional node', conditional, {}],
    ['for deviceLaunch', plain, { deviceLaunch: true }],
  ])('%s, so that is put off until none runs', async (_, capture, options) => {
    const live = counting('executables', 'graphs');
    {
      using _ = holding(other);
      using definition = capture();
      definition.instantiate(options).close();
      expect(live()[0]).toBe(1);
    }
    await vi.waitFor(() => expect(live()).toEqual([0, 0]));
  });

  test('unless its definition is instantiated again', () => {
    using definition = conditional();
    using _ = holding(other);
    const live = counting('executables');
    for (let i = 0; i < 3; i++) definition.instantiate().close();
    expect(live()).toEqual([1]);
  });
});
