// Copies and transfers of texture arrays, which the fake driver and a GPU both have to get right.
import {
  array,
  ManagedMemoryResource,
  MipmappedArray,
  PinnedMemoryResource,
  StridedMemoryView,
  TextureArray,
} from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { pattern, sameBytes } from '../../../../test/support.js';

export const geometries = [
  { shape: [37], dtype: 'uint8' },
  { shape: [5, 7], dtype: 'float32x4' },
  { shape: [1, 3], dtype: 'int16x2' },
  { shape: [3, 5, 7], dtype: 'uint8x4' },
  { shape: [2, 3], dtype: array('float16', 4) },
  { shape: [3, 9], dtype: 'int32', layered: true },
  { shape: [2, 3, 5], dtype: 'uint16', layered: true },
  { shape: [6, 4, 4], dtype: 'int8x2', cubemap: true },
  { shape: [2, 6, 3, 3], dtype: 'uint32x2', cubemap: true, layered: true },
  { shape: [600, 701], dtype: 'uint32' },
] as const;

export function viewOf({ shape, dtype, byteLength }, seed = 1) {
  return StridedMemoryView.from(pattern(byteLength, seed), { shape, dtype });
}

export const bytesOf = (data) => (ArrayBuffer.isView(data) ? data : data.bytes());

export function testCopies(getStream) {
  test.each(geometries)('$shape goes up, across and down unchanged', async (geometry) => {
    const stream = getStream();
    using first = new TextureArray(stream.device, geometry);
    using second = new TextureArray(stream.device, geometry);
    const data = viewOf(first);
    expect(await stream.upload(data, { into: first })).toBe(first);
    expect(stream.copy(first, second)).toBe(second);
    expect(sameBytes(bytesOf(await stream.download(second)), data.bytes())).toBe(true);

    const next = viewOf(first, 7);
    stream.uploadSync(next, { into: second });
    using linear = stream.copy(second);
    expect([linear.shape, linear.dtype]).toEqual([geometry.shape, geometry.dtype]);
    stream.copy(linear.buffer, first);
    expect(sameBytes(bytesOf(stream.downloadSync(first)), next.bytes())).toBe(true);
  });

  test.each(geometries)('$shape is copied to and from a window in a larger array', (geometry) => {
    const stream = getStream();
    using texels = new TextureArray(stream.device, geometry);
    // The driver steps through three axes, and only a kernel, which the fake lacks, through more.
    const pad = (axis) => (axis === 0 || texels.shape.length === 4 ? 0 : 2);
    const shape = texels.shape.map((extent, axis) => extent + pad(axis));
    const window = texels.shape.map((n, axis) => ({
      start: pad(axis) / 2,
      stop: n + pad(axis) / 2,
    }));
    const whole = viewOf({
      ...geometry,
      shape,
      byteLength: shape.reduce((a, b) => a * b) * texels.itemSize,
    });
    using from = stream.uploadSync(whole);
    using to = stream.zeros(shape, geometry.dtype);
    stream.copy(from.slice(...window), texels);
    const expected = whole
      .slice(...window)
      .clone()
      .bytes();
    expect(sameBytes(bytesOf(stream.downloadSync(texels)), expected)).toBe(true);
    stream.copy(texels, to.slice(...window));
    const back = StridedMemoryView.from(bytesOf(stream.downloadSync(to)), {
      shape,
      dtype: to.dtype,
    });
    expect(
      sameBytes(
        back
          .slice(...window)
          .clone()
          .bytes(),
        expected,
      ),
    ).toBe(true);
  });

  test('channels may be a last axis, or lie flat in a typed array', async () => {
    const stream = getStream();
    using image = new TextureArray(stream.device, { shape: [2, 3], dtype: 'uint8x4' });
    const rgba = pattern(24);
    await stream.upload(rgba, { into: image });
    expect((await stream.download(image)).get(1, 2)).toEqual([...rgba.subarray(20)]);
    using planar = stream.empty([2, 3, 4], 'uint8');
    expect(await stream.download(stream.copy(image, planar))).toEqual(rgba);
    expect(await stream.download(image, { into: new Uint8Array(24) })).toEqual(rgba);
  });

  test('an upload converts and rearranges on its way', async () => {
    const stream = getStream();
    using halves = new TextureArray(stream.device, { shape: [3, 1], dtype: 'float16x2' });
    const columns = StridedMemoryView.from(Float32Array.of(1, 2, 3, 4, 5, 6), { shape: [2, 1, 3] });
    await stream.upload(columns.permute([2, 1, 0]), { into: halves, dtype: 'float16' });
    const back = await stream.download(halves);
    expect([0, 1, 2].flatMap((row) => back.get(row, 0))).toEqual([1, 4, 2, 5, 3, 6]);
  });

  test.each([PinnedMemoryResource, ManagedMemoryResource])('%o can be either end', async (Kind) => {
    const stream = getStream();
    using resource = new Kind(stream.device);
    using texels = new TextureArray(stream.device, { shape: [4, 5], dtype: 'uint8' });
    using a = stream.empty([4, 5], 'uint8', { resource });
    using b = stream.zeros([4, 5], 'uint8', { resource });
    await stream.upload(pattern(20), { into: a });
    stream.copy(stream.copy(a, texels), b);
    expect(await stream.download(b)).toEqual(pattern(20));
    await stream.upload(pattern(20, 9), { into: a });
    await stream.upload(a, { into: texels });
    expect((await stream.download(texels, { into: b })).toTypedArray()).toEqual(pattern(20, 9));
  });

  test.each([64, 2 ** 21])(
    'work on another stream follows an upload of %i bytes that is not awaited',
    async (n) => {
      const stream = getStream();
      using other = stream.device.createStream();
      const texels = new TextureArray(stream.device, { shape: [n / 64, 64], dtype: 'uint8' });
      const first = stream.upload(pattern(n, 1), { into: texels });
      const seen = other.download(texels);
      stream.wait(other);
      const second = stream.upload(pattern(n, 2), { into: texels });
      const last = stream.download(texels);
      texels.close();
      await Promise.all([first, second]);
      expect(sameBytes(await seen, pattern(n, 1))).toBe(true);
      expect(sameBytes(await last, pattern(n, 2))).toBe(true);
    },
  );

  test.each([
    [
      { shape: [5, 9] },
      [
        [5, 9],
        [2, 4],
        [1, 2],
        [1, 1],
      ],
    ],
    [
      { shape: [4, 1, 2] },
      [
        [4, 1, 2],
        [2, 1, 1],
        [1, 1, 1],
      ],
    ],
    [
      { shape: [9, 2], layered: true },
      [
        [9, 2],
        [9, 1],
      ],
    ],
    [
      { shape: [6, 8, 8], cubemap: true, levels: 2 },
      [
        [6, 8, 8],
        [6, 4, 4],
      ],
    ],
  ])('a mipmap of %j keeps each level apart', async (options, shapes) => {
    const stream = getStream();
    using mipmap = new MipmappedArray(stream.device, { ...options, dtype: 'uint8' });
    const levels = Array.from({ length: mipmap.levels }, (_, i) => mipmap.level(i));
    expect(levels.map(({ shape }) => shape)).toEqual(shapes);
    const data = levels.map(({ byteLength }, i) => pattern(byteLength, 100 * i + 1));
    await Promise.all(levels.map((into, i) => stream.upload(data[i], { into })));
    expect(levels.map((level) => stream.downloadSync(level))).toEqual(data);
  });
}
