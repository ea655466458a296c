import { inspect } from 'node:util';
import { CUresult } from '@cuda-ts/bindings/driver';
import { Device, GraphicsResource, Program, StridedMemoryView, Texture } from '@cuda-ts/core';
import { beforeEach, expect, test } from 'vitest';
import { driverStreamOf } from '../../dist/context/cuda-object.js';
import { regionOf } from '../../dist/views/region.js';
import { failEachCall, holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { pattern, rejectionOf, sameBytes, thrownBy } from '../../../../test/support.js';
import { setTextureLimits } from '../texture/limits.js';

const device = Device.get();
const [stream, other, third] = [1, 2, 3].map(() => device.createStream());
const kernel = new Program('extern "C" __global__ void read(cudaTextureObject_t) {}')
  .compileSync()
  .getKernel('read');
const read = (texture) => stream.launch(kernel, { grid: 1, block: 1 }, texture);
// The fake's buffers have as many bytes as their names say, and its images are 4 by 2.
const buffer = (options?) => GraphicsResource.fromGLBuffer(device, 32, options);
const image = (options?) => GraphicsResource.fromGLImage(device, 1, options);
beforeEach(() => setTextureLimits(fake));

test.each([
  ['buffer', buffer],
  ['image', image],
])('a %s is mapped once at a time, and closing either side unmaps', (kind, register) => {
  const resource = register();
  const first = stream.map(resource);
  expect(inspect(resource)).toBe(`GraphicsResource (OpenGL ${kind}, device 0, mapped)`);
  expect(thrownBy(() => other.map(resource)).code).toBe('ERR_INVALID_STATE');
  first.close();
  const second = other.map(resource);
  first.close();
  expect(resource.mapped).toBe(true);
  resource.unmap();
  resource.unmap();
  const last = stream.map(resource);
  resource[Symbol.dispose]();
  resource.close();
  expect([second.closed, last.closed, resource.closed, resource.mapped]).toEqual([
    true,
    true,
    true,
    false,
  ]);
  expect(thrownBy(() => stream.map(resource)).code).toBe('ERR_CLOSED');
});

test.each([buffer, image])(
  'other streams follow the map, and the unmap and the next map follow them',
  async (register) => {
    using resource = register();
    using data = stream.uploadSync(pattern(32));
    const [early, late] = [holding(stream), holding(other)];
    const mapped = stream.map(resource);
    const before = third.download(mapped);
    other.copy(data.buffer, mapped);
    mapped.close();
    const after = third.download(third.map(resource), { into: new Uint8Array(32) });
    early[Symbol.dispose]();
    await before;
    expect(stream.record().isDone).toBe(true);
    late[Symbol.dispose]();
    expect(await after).toEqual(pattern(32));
  },
);

test.each([buffer, image])('a resource outlasts the work with its mapping', (register) => {
  const resource = register();
  using result = other.zeros(32, 'uint8');
  const mapped = stream.uploadSync(pattern(32), { into: stream.map(resource) });
  fake.hold(other.handle, 50);
  other.copy(mapped, result.buffer);
  resource.close();
  expect(other.downloadSync(result)).toEqual(pattern(32));
});

test('close({ after }) puts the unmap after that stream', () => {
  using resource = buffer();
  using _ = holding(other);
  stream.map(resource).close({ after: other });
  third.map(resource);
  expect(third.record().isDone).toBe(false);
});

test('an upload that is under way is finished before the unmap', async () => {
  using resource = GraphicsResource.fromGLBuffer(device, 2 ** 20);
  const upload = stream.upload(pattern(2 ** 20), { into: stream.map(resource) });
  resource.unmap();
  await upload;
  expect(sameBytes(await stream.download(stream.map(resource)), pattern(2 ** 20))).toBe(true);
});

test('what has kept mapped memory cannot run once that is unmapped', () => {
  using bytes = buffer();
  using pixels = image();
  const [mapped, mipmap] = [stream.map(bytes), stream.map(pixels, { levels: 2 })];
  const level = mipmap.level(1);
  const textures = [StridedMemoryView.from(mapped, { dtype: 'uint8' }), mipmap, level].map(
    (source) => new Texture(source),
  );
  textures.forEach(read);
  // As a graph does.
  const memory = regionOf(mapped).device;
  const release = memory.retain();
  for (const each of [bytes, pixels]) each.unmap();
  for (const each of [bytes, pixels]) stream.map(each);
  for (const texture of textures) expect(() => read(texture)).toThrow('has been unmapped');
  expect(() => memory.prepareFor(driverStreamOf(stream))).toThrow('has been unmapped');
  expect(level.closed).toBe(true);
  release();
  for (const texture of textures) texture.close();
});

test('mapped memory is not shared, since an importer would outlast it', async () => {
  using resource = buffer();
  const mapped = stream.map(resource);
  const view = StridedMemoryView.from(mapped, { dtype: 'uint8' });
  expect(thrownBy(() => stream.shareSync(mapped.slice(8))).code).toBe('ERR_NOT_SHAREABLE');
  expect((await rejectionOf(stream.share(view))).code).toBe('ERR_NOT_SHAREABLE');
});

test('without OpenGL, closing changes nothing and can be tried again', () => {
  const resource = buffer();
  const mapped = stream.map(resource);
  for (const each of [mapped, resource]) {
    fake.fail('cuGLGetDevices', CUresult.CUDA_ERROR_INVALID_GRAPHICS_CONTEXT);
    expect(() => each.close()).toThrow('The OpenGL context must be current');
  }
  expect(fake.takeCalls()).not.toContain('cuGraphicsUnmapResources');
  expect([mapped.closed, resource.closed]).toEqual([false, false]);
  resource.close();
  expect([mapped.closed, resource.closed]).toEqual([true, true]);
});

test('mistakes are named', () => {
  using bytes = buffer();
  using pixels = image({ access: 'readOnly' });
  const refusals = [
    [() => GraphicsResource.fromGLBuffer(device, 0), 'buffer must be an integer from 1'],
    [() => GraphicsResource.fromGLBuffer(0, 1), 'device must be a Device'],
    [() => new GraphicsResource(device), 'made by fromGLBuffer() or fromGLImage()'],
    [() => buffer({ surface: true }), "fromGLBuffer has no option 'surface'"],
    [() => buffer({ access: 'read' }), "access must be one of 'readWrite'"],
    [() => image({ target: 0x0de0 }), 'target must be the value of one of GL_TEXTURE_2D,'],
    [() => stream.map({}), 'resource must be a GraphicsResource'],
    [() => stream.map(bytes, { level: 0 }), "map of a buffer has no option 'level'"],
    [() => Device.get(1).createStream().map(bytes), 'resource is on device 0'],
    [() => stream.map(pixels, { level: 2 }), 'level must be one that the image has'],
    [() => stream.map(pixels, { levels: 3 }), 'levels must be no more than the image has'],
    [() => stream.map(pixels, { levels: 1, level: 0 }), 'levels must be left out with level'],
    [() => stream.uploadSync(pattern(32), { into: stream.map(pixels) }), 'into is read-only'],
  ];
  for (const [action, message] of refusals) expect(action).toThrow(message);
});

test.each([buffer, image])('each driver call can fail', async (register) => {
  const scenario = async () => {
    using resource = register();
    using mapped = stream.map(resource);
    await other.download(mapped);
  };
  // A resource that could not be unregistered stays open.
  const except = ['cuGLGetDevices', 'cuGraphicsUnregisterResource'];
  expect(
    await failEachCall(scenario, { except, keeps: { cuStreamSynchronize: ['streams'] } }),
  ).toEqual([]);
});
