import {
  array,
  Device,
  MipmappedArray,
  StridedMemoryView,
  Surface,
  Texture,
  TextureArray,
} from '@cuda-ts/core';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { pattern, sameBytes } from '../../../../test/support.js';
import { bytesOf, geometries, testCopies, viewOf } from '../texture/copy-cases.js';
import { sample as sampleWith, textureKernels } from '../texture/kernels.js';

const counting = (length) => Float32Array.from({ length }, (_, i) => i);
const near = (values, digits = 2) => values.map((value) => expect.closeTo(value, digits));

describeOnGpu('textures', () => {
  let device, stream, code;
  beforeAll(async () => {
    device = Device.get();
    stream = device.createStream();
    code = await textureKernels.compile();
  });

  const filled = (data, options) =>
    stream.uploadSync(data, { into: new TextureArray(device, options) });

  function sample(how, source, options, points, channels?) {
    using texture = new Texture(source, options);
    return sampleWith(stream, code, how, texture, points, channels);
  }

  test('a graph copies, writes and samples an array, and keeps it and its objects', async () => {
    const texels = new TextureArray(device, { shape: [2, 2], dtype: 'uint8x4', surface: true });
    const [surface, texture] = [
      new Surface(texels),
      new Texture(texels, { readMode: 'normalizedFloat' }),
    ];
    using input = stream.zeros([2, 2], 'uint8x4');
    using at = stream.uploadSync(Float32Array.of(1.5, 0.5, 0, 0));
    using out = stream.empty(4, 'float64');
    let copied;
    const definition = stream.capture((c) => {
      c.copy(input.permute([1, 0]), texels);
      c.launch(code.getKernel('invert'), { grid: 1, block: [2, 2] }, surface);
      c.launch(code.getKernel('sample_plane'), { grid: 1, block: 1 }, texture, at, out);
      copied = c.copy(texels);
    });
    using graph = definition.instantiate();
    for (const each of [texels, surface, texture, definition]) each.close();
    stream.fill(input.slice(1, 0), [255, 0, 204, 0]);
    graph.launch(stream);
    expect([...(await stream.download(out))]).toEqual(near([0, 1, 0.2, 1]));
    expect((await stream.download(copied)).get(0, 1)).toEqual([0, 255, 51, 255]);
  });

  describe('copies', () => {
    testCopies(() => stream);

    test.each(geometries)('$shape is copied to and from a reversed view', (geometry) => {
      using texels = new TextureArray(device, geometry);
      const [data, back] = [viewOf(texels), texels.shape.map(() => ({ step: -1 }))];
      using linear = stream.uploadSync(data);
      stream.copy(linear.slice(...back), texels);
      const reversed = data.slice(...back).clone();
      expect(sameBytes(bytesOf(stream.downloadSync(texels)), reversed.bytes())).toBe(true);
      stream.fill(linear.buffer, 0);
      stream.copy(texels, linear.slice(...back));
      expect(sameBytes(stream.downloadSync(linear.buffer), data.bytes())).toBe(true);
    });
  });

  test.each([
    ['line', { shape: 5 }, [3.5], 3],
    ['plane', { shape: [3, 5] }, [1.5, 2.5], 11],
    ['volume', { shape: [2, 3, 5] }, [4.5, 2.5, 1.5], 29],
    ['lines', { shape: [3, 5], layered: true }, [1.5, 2], 11],
    ['planes', { shape: [2, 3, 5], layered: true }, [3.5, 1.5, 1], 23],
    ['cube', { shape: [6, 1, 1], cubemap: true }, [0, -1, 0], 3],
    ['cubes', { shape: [2, 6, 1, 1], cubemap: true, layered: true }, [0, 0, 1, 1], 10],
  ])('a %s has its width last', async (how, options, point, expected) => {
    const size = [options.shape].flat().reduce((a, b) => a * b);
    using texels = filled(counting(size), { ...options, dtype: 'float32' });
    expect(await sample(how, texels, {}, [point])).toEqual([expected]);
  });

  const extremes = {
    int8: [Int8Array, 'signed', [-128, 127, -1, 3]],
    int16: [Int16Array, 'signed', [-32768, 32767, -1, 3]],
    int32: [Int32Array, 'signed', [-(2 ** 31), 2 ** 31 - 1, -1, 3]],
    uint8: [Uint8Array, 'unsigned', [255, 128, 0, 3]],
    uint16: [Uint16Array, 'unsigned', [65535, 32768, 0, 3]],
    uint32: [Uint32Array, 'unsigned', [2 ** 32 - 1, 2 ** 31, 0, 3]],
    float16: [Float32Array, 'plane', [65504, -0.5, 2 ** -14, 3]],
    float32: [Float32Array, 'plane', [2 ** 100, -0.5, 2 ** -100, 3]],
  } as const;

  test.each(Object.keys(extremes))('%s is read as it is, in 1, 2 and 4 channels', async (name) => {
    const [Type, how, values] = extremes[name];
    for (const channels of [1, 2, 4]) {
      const texel = values.slice(0, channels);
      using into = new TextureArray(device, { shape: [1, 2], dtype: array(name, channels) });
      await stream.upload(Type.of(...texel.map(() => 1), ...texel), { into, dtype: name });
      expect(await sample(how, into, {}, [[1.5, 0.5]], channels)).toEqual(texel);
    }
  });

  test.each([
    ['uint8', [0, 51, 255], [0, 0.2, 1]],
    ['uint16', [0, 13107, 65535], [0, 0.2, 1]],
    ['int8', [-128, 0, 127], [-1, 0, 1]],
    ['int16', [-32767, 0, 32767], [-1, 0, 1]],
  ])('normalizedFloat scales %s, which can then be filtered', async (dtype, values, scaled) => {
    using texels = filled(extremes[dtype][0].from(values), { shape: 3, dtype });
    const options = { readMode: 'normalizedFloat', filterMode: 'linear' };
    expect(await sample('line', texels, options, [0.5, 1.5, 2.5, 2])).toEqual(
      near([...scaled, (scaled[1] + scaled[2]) / 2], 4),
    );
  });

  const modulo = (i, n) => ((i % n) + n) % n;
  const addressing = {
    clamp: (i, n) => Math.min(Math.max(i, 0), n - 1),
    wrap: modulo,
    mirror: (i, n) => Math.min(modulo(i, 2 * n), 2 * n - 1 - modulo(i, 2 * n)),
    border: (i, n) => (i >= 0 && i < n ? i : NaN),
  };
  const modes = Object.keys(addressing);
  const modePairs = modes.flatMap((y) => modes.map((x) => [y, x]));

  test.each(modePairs)('%s rows and %s columns agree with a model', async (modeY, modeX) => {
    const [height, width, border] = [4, 8, -64];
    const texel = (x, y) => {
      const index = addressing[modeY](y, height) * width + addressing[modeX](x, width);
      return Number.isNaN(index) ? border : index;
    };
    const blend = (at, read) => {
      const low = Math.floor(at - 0.5);
      return read(low) * (low + 1.5 - at) + read(low + 1) * (at - 0.5 - low);
    };
    const models = {
      point: ([x, y]) => texel(Math.floor(x), Math.floor(y)),
      linear: ([x, y]) => blend(y, (row) => blend(x, (column) => texel(column, row))),
    };
    const points = Array.from({ length: 31 * 13 }, (_, i) => [(i % 31) - 11.75, (i % 13) - 4.25]);
    using texels = filled(counting(32), { shape: [height, width], dtype: 'float32' });
    using pitched = stream.copy(texels);
    const addressMode = [modeY, modeX];
    const repeats = addressMode.some((mode) => mode === 'wrap' || mode === 'mirror');
    const borderColor = addressMode.includes('border') ? [border] : undefined;
    for (const normalizedCoords of repeats ? [true] : [true, false]) {
      const at = normalizedCoords ? points.map(([x, y]) => [x / width, y / height]) : points;
      for (const [filterMode, model] of Object.entries(models)) {
        const options = { addressMode, filterMode, normalizedCoords, borderColor };
        expect(await sample('plane', texels, options, at)).toEqual(points.map(model));
        expect(await sample('plane', pitched, options, at)).toEqual(points.map(model));
      }
    }
  });

  test('a volume has an address mode for each axis, and is filtered along all three', async () => {
    using texels = filled(counting(8), { shape: [2, 2, 2], dtype: 'float32' });
    const options = { addressMode: ['wrap', 'clamp', 'border'], normalizedCoords: true };
    const outside = [
      [0.75, 1.25, 1.25],
      [1.25, 0.75, 0.75],
    ];
    expect(await sample('volume', texels, options, outside)).toEqual([3, 0]);
    expect(await sample('volume', texels, { filterMode: 'linear' }, [[1, 1, 1]])).toEqual([3.5]);
  });

  test.each([
    ['float32x4', 'plane', {}, [7, -5, 300, 0.5]],
    ['float16x2', 'plane', {}, [-2.5, 1024]],
    ['uint8x4', 'unsigned', {}, [255, 0, 7, 128]],
    ['int8x4', 'signed', {}, [-128, -1, 7, 127]],
    ['int16x2', 'signed', {}, [-300, 32767]],
    ['uint32x2', 'unsigned', {}, [70000, 2 ** 31]],
    ['int32x2', 'signed', {}, [-(2 ** 30), 5]],
    ['uint8x2', 'plane', { readMode: 'normalizedFloat' }, [0.2, 1]],
  ])('the border of %s is what the kernel gets', async (dtype, how, options, borderColor) => {
    using texels = new TextureArray(device, { shape: [2, 2], dtype });
    const bordered = { ...options, addressMode: 'border', borderColor };
    const values = await sample(how, texels, bordered, [[-3, 9]], borderColor.length);
    expect(values).toEqual(near(borderColor, 5));
  });

  test('srgb decodes the colours, and leaves alpha', async () => {
    using texels = filled(Uint8Array.of(10, 128, 255, 128), { shape: [1, 1], dtype: 'uint8x4' });
    const values = await sample(
      'plane',
      texels,
      { readMode: 'normalizedFloat', srgb: true },
      [0],
      4,
    );
    expect(values).toEqual(near([0.003, 0.2159, 1, 0.502]));
  });

  test('gather gives the four texels around a point', async () => {
    using texels = filled(counting(9), { shape: [3, 3], dtype: 'float32', gather: true });
    expect(await sample('gather', texels, {}, [[2, 1]], 4)).toEqual([4, 5, 2, 1]);
  });

  test('a seamless cubemap blends two faces at their edge', async () => {
    const faces = counting(24).map((i) => 10 * Math.floor(i / 4));
    using cube = filled(faces, { shape: [6, 2, 2], dtype: 'float32', cubemap: true });
    const edge = [[1, 0, 0.9999]];
    expect(await sample('cube', cube, { filterMode: 'linear' }, edge)).toEqual([0]);
    const seamless = { filterMode: 'linear', seamlessCubemap: true };
    expect(await sample('cube', cube, seamless, edge)).toEqual(near([20], 0));
  });

  describe('a mipmap whose levels hold their numbers', () => {
    let mipmap;
    beforeAll(() => {
      mipmap = new MipmappedArray(device, { shape: [64, 64], dtype: 'float32' });
      for (let i = 0; i < mipmap.levels; i++) {
        stream.uploadSync(new Float32Array(4096 >> (2 * i)).fill(i), { into: mipmap.level(i) });
      }
    });
    const exactly = { mipmapFilterMode: 'linear', disableTrilinearOptimization: true };

    test.each([
      [{}, [0, 1, 2.25, 2.75, 6, 9], [0, 1, 2, 3, 6, 6]],
      [exactly, [0.125, 2.5, 4.875], [0.125, 2.5, 4.875]],
      [{ mipmapLevelBias: 2 }, [0, 3], [2, 5]],
      [{ ...exactly, mipmapLevelBias: -1.5 }, [0, 3], [0, 1.5]],
      [{ minMipmapLevelClamp: 2, maxMipmapLevelClamp: 4 }, [0, 3, 6], [2, 3, 4]],
    ])('with %j', async (options, asked, read) => {
      const points = asked.map((level) => [0.5, 0.5, level]);
      expect(await sample('lod', mipmap, options, points)).toEqual(read);
    });

    test('the trilinear optimization reads one level where that is close', async () => {
      const point = [[0.5, 0.5, 2.0625]];
      const options = { filterMode: 'linear', mipmapFilterMode: 'linear', maxAnisotropy: 8 };
      expect(await sample('lod', mipmap, options, point)).toEqual([2]);
      expect(await sample('lod', mipmap, { ...options, ...exactly }, point)).toEqual([2.0625]);
    });

    test.each([
      [1, 3],
      [2, 2],
      [16, 0],
    ])('maxAnisotropy %i reads a footprint of 8 by 1 at level %i', async (maxAnisotropy, level) => {
      const options = { filterMode: 'linear', maxAnisotropy };
      expect(await sample('grad', mipmap, options, [[0.5, 0.5, 8 / 64, 1 / 64]])).toEqual([level]);
    });
  });

  test.each([
    [
      'planes',
      { shape: [6, 4, 4], layered: true },
      [0, 1, 2, 3, 4, 5].map((layer) => [0, 0, layer]),
    ],
    [
      'cube',
      { shape: [6, 4, 4], cubemap: true },
      [0, 1, 2].flatMap((axis) => [1, -1].map((sign) => [0, 0, 0].with(axis, sign))),
    ],
  ])('the %s of a mipmap are sampled at each level', async (how, options, points) => {
    using mipmap = new MipmappedArray(device, { ...options, dtype: 'float32' });
    for (const level of [0, 1, 2]) {
      const [into, area] = [mipmap.level(level), 16 >> (2 * level)];
      await stream.upload(
        counting(6 * area).map((i) => 10 * level + Math.floor(i / area)),
        { into },
      );
      const expected = points.map((_, i) => 10 * level + i);
      expect(
        await sample(
          `${how}Lod`,
          mipmap,
          {},
          points.map((point) => [...point, level]),
        ),
      ).toEqual(expected);
    }
  });

  test('a kernel makes each level from the one before, and the texture outlives the mipmap', async () => {
    const mipmap = new MipmappedArray(device, { shape: [4, 4], dtype: 'float32', surface: true });
    await stream.upload(counting(16), { into: mipmap.level(0) });
    for (const level of [1, 2]) {
      using from = new Texture(mipmap.level(level - 1), { filterMode: 'linear' });
      using to = new Surface(mipmap.level(level));
      stream.launch(
        code.getKernel('halve'),
        { grid: 1, block: [4 >> level, 4 >> level] },
        to,
        from,
      );
    }
    using texture = new Texture(mipmap);
    mipmap.close();
    const points = [
      [0.75, 0.25, 1],
      [0.5, 0.5, 2],
    ];
    expect(await sampleWith(stream, code, 'lod', texture, points)).toEqual([4.5, 7.5]);
  });

  test('a view of one axis is fetched by index, and is 0 past its end', async () => {
    using floats = await stream.upload(counting(1000));
    const part = floats.slice({ start: 128, stop: 200 });
    expect(await sample('fetch', part, {}, [0, 71, 72, -1])).toEqual([128, 199, 0, 0]);
    using bytes = await stream.upload(Uint8Array.of(0, 0, 51, 255));
    const pairs = StridedMemoryView.from(bytes, { dtype: 'uint8x2' });
    expect(await sample('fetch', pairs, { readMode: 'normalizedFloat' }, [1], 2)).toEqual(
      near([0.2, 1], 5),
    );
  });

  test('a pitched view ends at its own edge, and shows later writes', async () => {
    using whole = await stream.upload(StridedMemoryView.from(counting(64), { shape: [4, 16] }));
    using texture = new Texture(whole.slice({ step: 2 }, { stop: 5 }));
    const points = [
      [2, 1],
      [9, 0],
      [0, 9],
    ];
    expect(await sampleWith(stream, code, 'plane', texture, points)).toEqual([34, 4, 32]);
    stream.launch(code.getKernel('twice'), { grid: 1, block: 64 }, whole);
    whole.close();
    expect(await sampleWith(stream, code, 'plane', texture, points)).toEqual([68, 8, 64]);
  });

  test('surfaces read and write in place', async () => {
    using image = filled(pattern(60), { shape: [3, 5], dtype: 'uint8x4', surface: true });
    using volume = new TextureArray(device, { shape: [2, 3, 4], dtype: 'int32', surface: true });
    using flat = new Surface(image);
    using deep = new Surface(volume);
    stream.launch(code.getKernel('invert'), { grid: 1, block: [5, 3] }, flat);
    stream.launch(code.getKernel('number'), { grid: 1, block: [4, 3, 2] }, deep);
    expect((await stream.download(image)).bytes()).toEqual(pattern(60).map((byte) => ~byte));
    expect((await stream.download(volume)).subarray(14, 18)).toEqual(
      Int32Array.of(102, 103, 110, 111),
    );
  });

  test('handles can be put in an array', async () => {
    const textures = [3, 4].map(
      (value) => new Texture(filled(Float32Array.of(value), { shape: 1, dtype: 'float32' })),
    );
    using handles = await stream.upload(BigUint64Array.from(textures, ({ handle }) => handle));
    using out = stream.empty(2, 'float32');
    stream.launch(code.getKernel('firstOfEach'), { grid: 1, block: 2 }, handles, out);
    expect([...(await stream.download(out))]).toEqual([3, 4]);
    for (const texture of textures) texture.close();
  });

  test('closing under a queued kernel neither waits for it nor spoils it', async () => {
    const texels = filled(Float32Array.of(42), { shape: 1, dtype: 'float32' });
    const texture = new Texture(texels);
    using at = stream.zeros(4, 'float32');
    using out = stream.empty(4, 'float64');
    await code.load(device);
    stream.launch(code.getKernel('pause'), { grid: 1, block: 1 }, 300);
    stream.launch(code.getKernel('sample_line'), { grid: 1, block: 1 }, texture, at, out);
    const end = stream.record();
    texture.close();
    texels.close();
    using usurper = new Texture(at);
    expect([end.isDone, usurper.closed]).toEqual([false, false]);
    expect((await stream.download(out))[0]).toBe(42);
  });

  test.each([
    { shape: [131072] },
    { shape: [65536, 1] },
    { shape: [32768, 1, 1] },
    { shape: [2048, 1], layered: true },
    { shape: [341, 6, 1, 1], layered: true, cubemap: true },
  ])('the driver takes $shape, and one more is refused by name', (options) => {
    new TextureArray(device, { ...options, dtype: 'uint8' }).close();
    const shape = options.shape.with(0, options.shape[0] + 1);
    expect(() => new TextureArray(device, { ...options, shape, dtype: 'uint8' })).toThrow(
      'shape must be at most [',
    );
  });
});
