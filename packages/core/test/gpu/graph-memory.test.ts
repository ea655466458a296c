import { GraphDefinition, GraphMemoryResource } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { withKernels } from './graph-kernels.js';
import { one } from './kernels.js';

describeOnGpu('allocating in a graph', () => {
  const world = withKernels();
  const { k, read, ints, run } = world;

  const places = {
    'in the graph itself': (c, record) => record(c),
    'in a conditional body': (c, record) => c.if(c.createCondition({ default: true }), record),
  };
  const withPlaces = (values) =>
    values.flatMap((value) => Object.keys(places).map((place) => [value, place]));

  test.each(Object.keys(places))('an ordinary array %s is cleared in each run', async (place) => {
    using out = ints(0);
    const record = (body) => {
      using scratch = body.zeros(1, 'int32');
      body.launch(k.add, one, scratch, 5);
      body.launch(k.sum, one, out, out, scratch);
    };
    run(
      world.stream.capture((c) => places[place](c, record)),
      3,
    );
    expect(await read(out)).toEqual([15]);
  });

  test.each(withPlaces(['device', 'managed']))(
    'graph memory in %s is freed after its uses on every branch, %s, and used again',
    async (location, place) => {
      const { stream, device } = world;
      const resource = new GraphMemoryResource(device, { location });
      using out = ints(0);
      const definition = stream.capture((c) => {
        for (const value of [1, 10]) {
          const side = c.fork();
          using scratch = c.zeros(2 ** 20, 'int32', { resource });
          side.wait(c.launch(k.add, one, scratch, value));
          side.launch(k.pause, one, 1);
          places[place](side, (body) => body.launch(k.sum, one, out, out, scratch));
        }
      });
      const addresses = definition.nodes
        .filter(({ type }) => type === 'allocate')
        .map((node) => node.parameters.address);
      expect([addresses.length, new Set(addresses).size]).toEqual([2, 1]);
      run(definition, 20);
      expect(await read(out)).toEqual([220]);
    },
  );

  test('graph memory on the host works, or the driver is named as the obstacle', async () => {
    const resource = new GraphMemoryResource(world.device, { location: 'host' });
    using out = ints(0);
    const attempt = async () => {
      run(
        world.stream.capture((c) => {
          using scratch = c.empty(1, 'int32', { resource });
          c.launch(k.set, one, scratch, 4);
          c.launch(k.copyOne, one, out, scratch);
        }),
      );
      return (await read(out))[0];
    };
    expect([4, 'ERR_NOT_SUPPORTED']).toContain(await attempt().catch((error) => error.code));
  });

  test('graph memory that stays open has the last result, and no run leaks it', async () => {
    const { stream, device } = world;
    const resource = new GraphMemoryResource(device);
    using count = ints(0);
    const definition = new GraphDefinition(device);
    const builder = definition.start();
    const result = builder.empty(2 ** 24, 'int32', { resource });
    builder.launch(k.add, one, count, 1);
    builder.launch(k.copyOne, one, result, count);
    expect(() => stream.downloadSync(result)).toThrow('does not exist until');
    for (const round of [1, 2]) {
      using graph = definition.instantiate();
      for (let i = 0; i < 50; i++) graph.launch(stream);
      expect(await read(result.slice({ stop: 1 }))).toEqual([50 * round]);
    }
    definition.close();
    expect(await read(result.slice({ stop: 1 }))).toEqual([100]);
    expect(resource.attributes.reserved).toBeLessThanOrEqual(3 * result.byteLength);
    result.close();
    const reserved = () => {
      resource.trim();
      return resource.attributes.reserved;
    };
    await expect.poll(reserved).toBe(0);
  });
});
