import { Device, GraphicsResource, Program, TensorMap, Texture, TextureArray } from '@cuda-ts/core';
import { beforeEach, expect, test, vi } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { thrownBy } from '../../../../test/support.js';
import { setTextureLimits } from '../texture/limits.js';

const device = Device.get();
const stream = device.createStream();
const code = new Program(`
  struct alignas(64) Map { char bytes[128]; };
  extern "C" __global__ void tile(const __grid_constant__ Map) {}
  extern "C" __global__ void read(cudaTextureObject_t) {}
  extern "C" __global__ void touch(void*) {}`).compileSync();
for (const [name, size] of Object.entries({ tile: 128, read: 8, touch: 8 }))
  fake.declareKernel(name, [size]);
beforeEach(() => setTextureLimits(fake));

function graphOf(name, argument) {
  using definition = stream.capture(
    (c) => void c.launch(code.getKernel(name), { grid: 1, block: 1 }, argument),
  );
  return definition.instantiate();
}

test('a graph keeps a texture and its array', async () => {
  const live = () => [fake.live('arrays'), fake.live('textures')];
  const before = live();
  const array = new TextureArray(device, { shape: 4, dtype: 'uint8' });
  const texture = new Texture(array);
  const graph = graphOf('read', texture);
  array.close();
  texture.close();
  graph.launch(stream);
  expect(live()).toEqual(before.map((count) => count + 1));
  graph.close();
  await vi.waitFor(() => expect(live()).toEqual(before), 30_000);
});

test('a graph keeps the memory that a tensor map had, where it was', async () => {
  using next = stream.empty(4, 'int32');
  const first = stream.empty(4, 'int32');
  const [map, { address }, before] = [
    new TensorMap(first, { box: [4] }),
    first,
    fake.live('allocations'),
  ];
  const graph = graphOf('tile', map);
  map.replaceAddress(next);
  await stream.share(first);
  expect(first.address).toBe(address);
  first.close();
  graph.launch(stream);
  expect(fake.live('allocations')).toBe(before);
  graph.close();
  await vi.waitFor(() => expect(fake.live('allocations')).toBe(before - 1), 30_000);
});

test('a graph refuses to run on OpenGL memory that has been unmapped', () => {
  using buffer = GraphicsResource.fromGLBuffer(device, 32);
  using image = GraphicsResource.fromGLImage(device, 1);
  using texture = new Texture(stream.map(image));
  const graphs = [graphOf('touch', stream.map(buffer)), graphOf('read', texture)];
  for (const graph of graphs) graph.launch(stream);
  buffer.unmap();
  image.unmap();
  for (const graph of graphs) {
    expect(() => graph.launch(stream)).toThrow('has been unmapped');
    graph.close();
  }
  expect(thrownBy(() => stream.capture(() => void stream.map(buffer))).code).toBe(
    'ERR_INVALID_STATE',
  );
});
