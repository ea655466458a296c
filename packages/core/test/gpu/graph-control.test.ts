import * as cu from '@cuda-ts/bindings/driver';
import { GraphDefinition, Program } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { withKernels } from './graph-kernels.js';
import { kernels, one } from './kernels.js';

describeOnGpu('control flow in a graph', () => {
  const world = withKernels();
  const { k, read, ints, run } = world;

  /** What the graph leaves in `out` for each value that its condition is given. */
  async function outcomes(values, branch) {
    const { stream } = world;
    using input = ints(0);
    using out = ints(0);
    const setting = (value) => (body) => body.launch(k.set, one, out, value);
    using definition = stream.capture((c) => {
      const condition = c.createCondition();
      c.fill(out, 0);
      c.launch(k.choose, one, condition, input);
      branch(c, condition, setting);
      c.launch(k.append, one, out, 9);
    });
    using graph = definition.instantiate();
    const results = [];
    for (const value of values) {
      stream.fill(input, value);
      graph.launch(stream);
      results.push(...(await read(out)));
    }
    return results;
  }

  test('if', async () => {
    expect(await outcomes([0, 5, 0], (c, on, set) => c.if(on, set(1)))).toEqual([9, 19, 9]);
  });

  test('closing a graph waits for no kernel', async () => {
    const { device, stream } = world;
    using code = await new Program(kernels).compile();
    await code.load(device);
    const pause = (target) => target.launch(code.getKernel('pause'), one, 300);
    using conditional = stream.capture((c) => c.if(c.createCondition(), () => {}));
    using plain = stream.capture(pause);
    const graphs = [conditional.instantiate(), plain.instantiate({ deviceLaunch: true })];
    pause(stream);
    using end = stream.record();
    for (const graph of graphs) graph.close();
    expect(end.isDone).toBe(false);
    conditional.instantiate().close();
    await stream.done();
  });

  test('if and else', async () => {
    expect(await outcomes([0, 1], (c, on, set) => c.if(on, set(1), set(2)))).toEqual([29, 19]);
  });

  test('switch', async () => {
    const branch = (c, on, set) => c.switch(on, [set(1), () => undefined, set(3)]);
    expect(await outcomes([0, 1, 2, 3], branch)).toEqual([19, 9, 39, 9]);
  });

  /** Runs `round` in a loop four times, and gives what it has made of `count`. */
  async function afterFourRounds(round) {
    using left = ints(4);
    using count = ints(0);
    run(
      world.stream.capture((c) => {
        const more = c.createCondition({ default: true });
        c.while(more, (body) => {
          round(body, count);
          body.launch(k.countDown, one, more, left);
        });
      }),
    );
    return (await read(count))[0];
  }

  test('while, with another loop and a copy in its body', async () => {
    using three = ints(3);
    const round = (body, count) => {
      using inner = body.copy(three);
      const again = body.createCondition();
      body.launch(k.choose, one, again, inner);
      body.while(again, (step) => {
        step.launch(k.add, one, count, 1);
        step.launch(k.countDown, one, again, inner);
      });
    };
    expect(await afterFourRounds(round)).toBe(12);
  });

  test('while, with foreign work in its body', async () => {
    using next = ints(0);
    using step = ints(5);
    world.device.setCurrent();
    const round = (body, count) => {
      body.launch(k.sum, one, next, count, step);
      cu.cuMemcpyDtoDAsync(body.use(count), body.use(next), 4, body.handle);
    };
    expect(await afterFourRounds(round)).toBe(20);
  });

  test('while, with a child in its body', async () => {
    const round = (body, count) => {
      using child = world.other.capture((c) => c.launch(k.add, one, count, 100));
      body.embed(child);
    };
    expect(await afterFourRounds(round)).toBe(400);
  });

  test('a body is filled by explicit nodes, which can be changed in the graph', async () => {
    const { stream, device } = world;
    using out = ints(0);
    const build = (digit) => {
      const definition = new GraphDefinition(device);
      const branch = definition.start().if(definition.createCondition({ default: 1 }), () => {});
      const [body] = branch.bodies;
      const node = body.start().launch(k.append, one, out, digit);
      return { definition, node, last: body.after(node).launch(k.append, one, out, 0) };
    };
    const [first, second] = [build(1), build(3)];
    const graph = first.definition.instantiate();
    expect(() => first.definition.instantiate()).toThrow('one graph at a time');
    graph.launch(stream);
    graph.setArguments(first.node, out, 2);
    graph.setEnabled(first.last, false);
    graph.launch(stream);
    graph.update(second.definition);
    graph.launch(stream);
    graph.close();
    run(first.definition);
    expect(await read(out)).toEqual([102310]);
  });

  test('a loop still ends after a whole update, and after new arguments', async () => {
    const { stream } = world;
    const [left, count] = [ints(0), ints(0)];
    const build = (rounds) => {
      let step;
      const definition = stream.capture((c) => {
        const more = c.createCondition({ default: 1 });
        c.fill(left, rounds);
        c.while(more, (body) => {
          body.launch(k.add, one, count, 1);
          step = body.launch(k.countDown, one, more, left);
        });
      });
      return { definition, step };
    };
    const [first, second] = [build(2), build(30)];
    using graph = first.definition.instantiate();
    graph.update(second.definition);
    second.definition.close();
    graph.launch(stream);
    expect(await read(count)).toEqual([30]);
    graph.setArguments(second.step, ...second.step.parameters.args);
    graph.launch(stream);
    expect(await read(count)).toEqual([60]);
  });
});
