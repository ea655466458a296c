import { inspect } from 'node:util';
import {
  Device,
  ManagedMemoryResource,
  MipmappedArray,
  Program,
  StridedMemoryView,
  Surface,
  Texture,
  TextureArray,
} from '@cuda-ts/core';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { failEachCall, holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import {
  isPending,
  pattern,
  printed,
  rejectionOf,
  root,
  runScript,
  sameBytes,
  thrownBy,
} from '../../../../test/support.js';
import { testCopies } from '../texture/copy-cases.js';
import { setTextureLimits } from '../texture/limits.js';

const [device, second] = Device.all();
const [stream, other] = [device.createStream(), device.createStream()];
const code = new Program(`
  extern "C" __global__ void read(cudaTextureObject_t) {}
  extern "C" __global__ void point(float*) {}`).compileSync();
fake.declareKernel('read', [8]);
const read = (on, texture) => on.launch(code.getKernel('read'), { grid: 1, block: 1 }, texture);
const make = (options = {}) =>
  new TextureArray(device, { shape: [4, 8], dtype: 'float32', ...options });
const mipmap = (options = {}) =>
  new MipmappedArray(device, { shape: [4, 8], dtype: 'float32', ...options });
beforeEach(() => setTextureLimits(fake));

describe('copies', () => {
  testCopies(() => stream);
});

test('each object describes itself, closes twice, and then refuses use', () => {
  const [array, levels] = [make({ surface: true }), mipmap({ shape: [3, 8], layered: true })];
  const [level, texture, surface] = [levels.level(1), new Texture(levels), new Surface(array)];
  expect([array.byteLength, array.itemSize, levels.byteLength]).toEqual([128, 4, 180]);
  read(stream, surface);
  expect(fake.takeLaunches()[0].parameters[0].readBigUInt64LE()).toBe(surface.handle);
  for (const owner of [array, levels, texture, surface]) {
    owner[Symbol.dispose]();
    owner.close();
  }
  expect([array, levels, level, texture, surface].map((each) => inspect(each))).toEqual([
    'TextureArray<float32> [4, 8] (device 0, surface, closed)',
    'MipmappedArray<float32> [3, 8] (device 0, layered, 4 levels, closed)',
    'TextureArray<float32> [3, 4] (device 0, layered, closed)',
    'Texture<float32> [3, 8] (device 0, closed)',
    'Surface<float32> [4, 8] (device 0, closed)',
  ]);
  const uses = [
    () => array.handle,
    () => levels.handle,
    () => texture.handle,
    () => levels.level(0),
    () => new Texture(level),
    () => new Surface(array),
    () => read(stream, texture),
    () => stream.copy(array),
    () => stream.downloadSync(level),
    () => stream.uploadSync(new Float32Array(32), { into: array }),
  ];
  for (const use of uses) expect(thrownBy(use).code).toBe('ERR_CLOSED');
});

test('closing a level leaves the mipmap and its texels', () => {
  using levels = mipmap();
  const first = stream.uploadSync(Float32Array.of(7), { into: levels.level(3) });
  expect(levels.level(3)).toBe(first);
  first.close();
  expect([...stream.downloadSync(levels.level(3))]).toEqual([7]);
});

test.each([
  [{ shape: [] }, 'shape must be of one, two or three axes'],
  [{ shape: [1, 1, 1, 1] }, 'shape must be of one, two or three axes'],
  [{ shape: [4, 0] }, 'shape must be without an empty axis'],
  [{ shape: 4, layered: true }, 'shape must be [layers, width] or'],
  [{ shape: [6, 2, 3], cubemap: true }, 'shape must be [6, size, size]'],
  [{ shape: [6, 2, 2], cubemap: true, layered: true }, 'shape must be [layers, 6, size, size]'],
  [{ shape: 4, gather: true }, 'shape must be [height, width] with gather'],
  [{ gather: true, layered: true }, 'gather must be false for layers'],
  [{ shape: [2 ** 17 + 1, 1] }, 'at most [131072, 131072] on this device, but got [ 131073, 1 ]'],
  [{ shape: 2 ** 17, surface: true }, 'at most [65536] on this device with surface'],
  [{ dtype: 'float32x3' }, '1, 2 or 4 channels of float32, float16 or an integer of up to 32 bits'],
  [{ dtype: 'float64' }, "but got 'float64'"],
  [{ dtype: undefined }, 'dtype must be a dtype'],
  [{ surface: 1 }, 'surface must be a boolean'],
  [{ levels: 1 }, "TextureArray has no option 'levels'"],
])('an array of %j is refused', (options, message) => {
  expect(() => make(options)).toThrow(message);
  expect(fake.takeCalls()).not.toContain('cuArray3DCreate');
});

test('a mipmap has limits of its own', () => {
  setTextureLimits(fake, { MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH: 4 });
  expect(() => mipmap()).toThrow('at most [131072, 4] on this device for a mipmap');
  expect(() => mipmap({ levels: 5 })).toThrow('levels must be an integer from 1 to 4');
  expect(() => mipmap({ shape: 2 ** 32 })).toThrow('shape must be at most [131072]');
  using levels = mipmap({ shape: 8 });
  expect(() => levels.level(4)).toThrow('level must be an integer from 0 to 3');
});

test.each([{ layered: true }, { cubemap: true }])(
  'a level of %j has no texture or surface, unless it is the only one',
  (kind) => {
    const options = { ...kind, shape: [6, 2, 2], surface: true };
    using two = mipmap(options);
    using single = mipmap({ ...options, levels: 1 });
    for (const Kind of [Texture, Surface]) {
      expect(thrownBy(() => new Kind(two.level(0))).code).toBe('ERR_NOT_SUPPORTED');
      new Kind(single.level(0)).close();
    }
  },
);

const bytes = () => make({ dtype: 'uint8x2' });
const linear = () => stream.empty(8, 'float32');
const cube = () => make({ shape: [6, 1, 1], cubemap: true });
const border = (...borderColor) => ({ addressMode: 'border', borderColor });

test.each([
  [{ addressMode: 'wrap' }, make, "addressMode: 'wrap' needs normalizedCoords: true"],
  [{ addressMode: ['clamp', 'mirror'] }, make, "addressMode[1]: 'mirror' needs normalizedCoords"],
  [{ addressMode: ['clamp'] }, make, 'addressMode must be one mode or an array of 2'],
  [{ addressMode: 'repeat' }, make, "addressMode must be one of 'clamp', 'wrap'"],
  [{ filterMode: 'linear' }, bytes, "filterMode: 'linear' needs texels that are floats"],
  [{ readMode: 'normalizedFloat' }, make, 'needs integers of 8 or 16 bits, not float32'],
  [{ srgb: true }, bytes, 'srgb needs channels of uint8, and readMode'],
  [{ borderColor: [1] }, make, "borderColor needs addressMode: 'border'"],
  [border(1), bytes, 'borderColor must be an array of 2'],
  [border(1, 256), bytes, 'borderColor[1] must be an integer from 0 to 255'],
  [{ ...border(2, 0), readMode: 'normalizedFloat' }, bytes, 'borderColor[0] must be from 0 to 1'],
  [border(-1), () => make({ dtype: 'int32' }), "whose 32 bits are not a float's NaN"],
  [{ maxAnisotropy: 17 }, make, 'maxAnisotropy must be an integer from 1 to 16'],
  [{ mipmapLevelBias: 1 }, make, 'mipmapLevelBias needs a MipmappedArray'],
  [{ seamlessCubemap: true }, make, 'seamlessCubemap needs a cubemap'],
  [{ seamlessCubemap: true, addressMode: 'border' }, cube, 'addressMode needs seamlessCubemap'],
  [{ normalizedCoords: false }, mipmap, 'normalizedCoords must be true for a MipmappedArray'],
  [{ minMipmapLevelClamp: 2, maxMipmapLevelClamp: 1 }, mipmap, 'Clamp must be from 2 to 3'],
  [{ mipmapLevelBias: NaN }, mipmap, 'mipmapLevelBias must be from -15 to 15'],
  [{ filterMode: 'linear' }, linear, 'filterMode needs an array or a view of two axes'],
  [{ filter: 'linear' }, make, "Texture has no option 'filter'"],
])('a texture with %j is refused', (options, makeSource, message) => {
  using source = makeSource();
  expect(() => new Texture(source, options)).toThrow(message);
});

test('a view has to suit the texture unit', () => {
  using grid = stream.empty([4, 256], 'float32');
  using huge = stream.empty(2 ** 20 + 1, 'uint8');
  const strided = (strides) =>
    StridedMemoryView.from(huge.buffer, { shape: [2, 64], strides, dtype: 'uint8' });
  const refusals = [
    [new Float32Array(4), 'must be a TextureArray, a MipmappedArray or a view of CUDA memory'],
    [grid.buffer, 'Give it a type'],
    [grid.slice({ stop: 0 }), 'must have elements'],
    [grid.reshape([4, 64, 4]), 'Channels belong in the dtype'],
    [StridedMemoryView.from(grid, { dtype: 'float64' }), "source's dtype must have 1, 2 or 4"],
    [grid.permute([1, 0]), 'must be contiguous along its last axis'],
    [grid.slice({}, { start: 8 }), 'must start at a multiple of 512 bytes'],
    [grid.reshape([256, 4]), 'must step a multiple of 32 bytes on axis 0, not 16'],
    [grid.slice({ step: -1 }), 'must step forwards on axis 0'],
    [strided([32, 1]), 'must have rows that do not overlap'],
    [strided([2 ** 18, 1]), "between source's rows must be at most 131072"],
    [huge, "source's shape must be at most [1048576]"],
    [huge.slice({ stop: 2 ** 18 }).reshape([1, 2 ** 18]), 'must be at most [131072, 131072]'],
  ];
  for (const [view, message] of refusals) expect(() => new Texture(view)).toThrow(message);
  using oneRow = new Texture(grid.slice(0, { stop: 3 }).reshape([1, 3]));
  expect(oneRow.source.shape).toEqual([1, 3]);
});

test('the wrong thing in the wrong place is named', () => {
  using array = make();
  using levels = mipmap();
  using texture = new Texture(array);
  using layers = make({ layered: true });
  using turned = stream.empty([8, 4], 'float32');
  using far = second.createStream();
  const refusals = [
    [() => new TextureArray({}, { shape: 1, dtype: 'uint8' }), 'device must be a Device'],
    [() => new Surface(array), 'array must be made with { surface: true }'],
    [() => new Surface(turned), 'array must be a TextureArray'],
    [() => stream.copy(levels, array), 'source must be one level of a MipmappedArray'],
    [() => stream.copy(array, turned), 'same type and shape as TextureArray<float32> [4, 8]'],
    [() => stream.copy(array, layers), 'destination must be of the same type, shape and layers'],
    [() => stream.copy(new Float32Array(32), array), 'source must be a buffer, an array or a view'],
    [() => stream.copy(array, turned, { sourceAccess: 'any' }), 'left out for a TextureArray'],
    [() => stream.uploadSync(new Int32Array(32), { into: array }), 'but got TextureArray<float32>'],
    [() => stream.downloadSync(array, { into: new Float32Array(3) }), 'into must be of the same'],
    [() => far.copy(array), 'source is on device 0, but the stream is on device 1'],
    [() => far.uploadSync(new Float32Array(32), { into: array }), 'into is on device 0'],
    [() => read(far, texture), 'is on device 0'],
    [() => read(stream, array), 'read: argument 1 (uint64) must be'],
    [() => stream.launch(code.getKernel('point'), { grid: 1, block: 1 }, texture), 'argument 1'],
  ];
  for (const [action, message] of refusals) expect(action).toThrow(message);
});

test('a list of any length is refused without being copied', () => {
  using array = make();
  for (const key of ['addressMode', 'borderColor']) {
    const options = { ...border(0), [key]: Array(2 ** 32 - 1) };
    expect(() => new Texture(array, options)).toThrow(`${key}[0] must be`);
  }
});

test('transfers take no memory from the default resource, which could close the array', () => {
  using array = make({ dtype: 'uint8' });
  onTestFinished(() => void (device.memoryResource = undefined));
  const managed = new ManagedMemoryResource(device);
  device.memoryResource = managed;
  managed.close();
  stream.uploadSync(pattern(32), { into: array });
  device.memoryResource = { allocate: () => (array.close(), 0n), deallocate: () => undefined };
  expect(stream.downloadSync(array)).toEqual(pattern(32));
});

test('a getter that closes the source is too early to do harm', () => {
  const array = make();
  const addressMode = Object.defineProperty([], 0, { get: () => (array.close(), 'clamp') });
  expect(thrownBy(() => new Texture(array, { addressMode })).code).toBe('ERR_CLOSED');
});

test.each([
  ['an array', make, 'arrays'],
  ['a mipmap', () => mipmap({ levels: 1 }), 'arrays'],
  ['a view', linear, 'allocations'],
])(
  '%s lasts as long as its texture, and that as long as its work',
  async (_, makeSource, tally) => {
    const live = () => [fake.live(tally), fake.live('textures')];
    const before = live();
    const source = makeSource();
    const texture = new Texture(source);
    source.close();
    {
      using _ = holding(other);
      read(other, texture);
      texture.close();
      expect(live()).toEqual(before.map((count) => count + 1));
    }
    await vi.waitFor(() => expect(live()).toEqual(before), 30_000);
  },
);

test('an array is not destroyed under any running kernel, for which the driver would wait', async () => {
  const before = fake.live('arrays');
  {
    using _ = holding(other);
    make().close();
    expect(fake.live('arrays')).toBe(before + 1);
  }
  await vi.waitFor(() => expect(fake.live('arrays')).toBe(before), 30_000);
});

test('sharing does not move memory from under a texture', async () => {
  using view = linear();
  using texture = new Texture(view);
  const { address } = view;
  await stream.share(view, { processes: false });
  await stream.share(view).catch(() => undefined);
  expect(texture.source.address).toBe(address);
});

test.each([128, 2 ** 20])(
  'an upload of %i bytes follows the stream, and outlasts it and its array',
  async (n) => {
    const [own, array] = [device.createStream(), make({ shape: [n / 128, 128], dtype: 'uint8' })];
    const hold = holding(own);
    const upload = own.upload(pattern(n), { into: array });
    own.close();
    expect(await isPending(upload)).toBe(true);
    hold[Symbol.dispose]();
    await upload;
    const download = stream.download(array);
    array.close();
    expect(sameBytes(await download, pattern(n))).toBe(true);
  },
);

test('a launch follows a small upload without blocking, and an abort leaves nothing behind', async () => {
  const before = [fake.live('arrays'), fake.live('allocations')];
  {
    using _ = holding(stream);
    using array = make();
    using texture = new Texture(array);
    const controller = new AbortController();
    const upload = stream.upload(new Float32Array(32), { into: array, signal: controller.signal });
    read(other, texture);
    expect(other.record().isDone).toBe(false);
    controller.abort();
    expect((await rejectionOf(upload)).name).toBe('AbortError');
  }
  await vi.waitFor(
    () => expect([fake.live('arrays'), fake.live('allocations')]).toEqual(before),
    30_000,
  );
});

test('dropped arrays and their textures make room for new ones, but a level keeps its mipmap', () => {
  const script = `
    const { fake } = await import(${JSON.stringify(`${root}test/fake-driver/load.mjs`)});
    const { Device, MipmappedArray, Texture, TextureArray } = await import('@cuda-ts/core');
    for (const attribute of [21, 22, 23, 77]) fake.setAttribute(attribute, 2 ** 16);
    const level = new MipmappedArray(Device.get(), { shape: 2, dtype: 'uint8' }).level(1);
    const options = { shape: [2 ** 15, 2 ** 15], dtype: 'float32' };
    const drop = () => void new Texture(new TextureArray(Device.get(), options));
    for (let i = 0; i < 20; i++) drop();
    console.log(level.closed, fake.takeViolations());`;
  expect(runScript(script)).toEqual(printed('false []'));
});

test.each([64, 2 ** 19])('each driver call can fail, with %i bytes', async (n) => {
  const options = { shape: [n / 64, 64], dtype: 'uint8', surface: true };
  const scenario = async () => {
    using array = make(options);
    using levels = mipmap({ ...options, levels: 1 });
    using texture = new Texture(levels);
    using surface = new Surface(array);
    await stream.upload(pattern(n), { into: array });
    stream.copy(array, levels.level(0));
    for (const each of [texture, surface]) read(other, each);
    expect(sameBytes(await stream.download(levels.level(0)), pattern(n))).toBe(true);
  };
  const keeps = { cuStreamSynchronize: ['streams'] };
  expect(await failEachCall(scenario, { keeps })).toEqual([]);
});
