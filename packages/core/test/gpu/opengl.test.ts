import { Device, GraphicsResource, StridedMemoryView, Surface, Texture } from '@cuda-ts/core';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { pattern, thrownBy } from '../../../../test/support.js';
import { GL, openGL } from '../texture/gl.js';
import { sample, textureKernels } from '../texture/kernels.js';
import { one } from './kernels.js';

describeOnGpu('OpenGL', () => {
  let device, stream, code, gl;
  beforeAll(async () => {
    device = Device.get();
    stream = device.createStream();
    code = await textureKernels.compile();
    gl = openGL();
  });
  beforeEach(({ skip }) => skip(!gl, 'No EGL context can be made here'));

  function newBuffer(data) {
    const name = gl.create('Buffer', GL.ARRAY_BUFFER);
    gl.call('glBufferData', GL.ARRAY_BUFFER, data.byteLength, data, GL.DYNAMIC_DRAW);
    return name;
  }

  function readBuffer(into) {
    gl.call('glGetBufferSubData', GL.ARRAY_BUFFER, 0, into.byteLength, into);
    return [...into];
  }

  function newTexture(target, format, levels, ...extents) {
    const name = gl.create('Texture', target);
    gl.call(`glTexStorage${extents.length}D`, target, levels, format, ...extents);
    return name;
  }

  function readTexture(name, into, level = 0) {
    const layout = into instanceof Float32Array ? [GL.RED, GL.FLOAT] : [GL.RGBA, GL.UNSIGNED_BYTE];
    gl.call('glGetTextureImage', name, level, ...layout, into.byteLength, into);
    return into;
  }

  test('a buffer goes back and forth, and OpenGL waits for work on any stream', () => {
    using resource = GraphicsResource.fromGLBuffer(device, newBuffer(Float32Array.of(1, 2, 3)));
    using other = device.createStream();
    for (const expected of [
      [2, 4, 6],
      [20, 8, 12],
    ]) {
      {
        using buffer = stream.map(resource);
        expect([buffer.byteLength, resource.mapped]).toEqual([12, true]);
        other.launch(code.getKernel('pause'), one, 100);
        other.launch(code.getKernel('twice'), { grid: 1, block: 3 }, buffer);
      }
      expect(resource.mapped).toBe(false);
      expect(readBuffer(new Float32Array(3))).toEqual(expected);
      gl.call('glBufferSubData', GL.ARRAY_BUFFER, 0, 4, Float32Array.of(10));
    }
  });

  test('access is kept to', async () => {
    const name = newBuffer(Float32Array.of(1, 2));
    {
      using resource = GraphicsResource.fromGLBuffer(device, name, { access: 'readOnly' });
      const view = StridedMemoryView.from(stream.map(resource), { dtype: 'float32' });
      expect([...(await stream.download(view))]).toEqual([1, 2]);
      expect(thrownBy(() => stream.fill(view, 0)).code).toBe('ERR_READ_ONLY');
    }
    using resource = GraphicsResource.fromGLBuffer(device, name, { access: 'writeDiscard' });
    stream.fill(stream.map(resource), Float32Array.of(7));
    resource.unmap();
    expect(readBuffer(new Float32Array(2))).toEqual([7, 7]);
  });

  test('an image is sampled and written, and its texture ends with the mapping', async () => {
    const name = newTexture(GL.TEXTURE_2D, GL.RGBA8, 1, 5, 3);
    gl.call('glTextureSubImage2D', name, 0, 0, 0, 5, 3, GL.RGBA, GL.UNSIGNED_BYTE, pattern(60));
    using resource = GraphicsResource.fromGLImage(device, name, { surface: true, gather: true });
    const image = stream.map(resource);
    expect(image).toMatchObject({ shape: [3, 5], dtype: 'uint8x4', surface: true, gather: true });
    using texture = new Texture(image);
    using surface = new Surface(image);
    const corner = await sample(stream, code, 'unsigned', texture, [[4, 2]], 4);
    expect(corner).toEqual([...pattern(60).subarray(56)]);
    stream.launch(code.getKernel('pause'), one, 100);
    stream.launch(code.getKernel('invert'), { grid: 1, block: [5, 3] }, surface);
    image.close();
    expect(readTexture(name, new Uint8Array(60))).toEqual(pattern(60).map((byte) => ~byte));
    expect(() => stream.launch(code.getKernel('invert'), one, surface)).toThrow('unmapped');
  });

  test.each([
    ['TEXTURE_RECTANGLE', [5, 3], { shape: [3, 5] }],
    ['TEXTURE_3D', [5, 3, 2], { shape: [2, 3, 5], layered: false }],
    ['TEXTURE_2D_ARRAY', [5, 3, 2], { shape: [2, 3, 5], layered: true }],
  ])('a %s is filled whole', async (kind, extents, traits) => {
    const name = newTexture(GL[kind], GL.RGBA8, 1, ...extents);
    using resource = GraphicsResource.fromGLImage(device, name, { target: GL[kind] });
    const into = stream.map(resource);
    expect(into).toMatchObject(traits);
    const data = pattern(into.byteLength);
    await stream.upload(data, { into });
    expect((await stream.download(into)).bytes()).toEqual(data);
    into.close();
    expect(readTexture(name, new Uint8Array(data.length))).toEqual(data);
  });

  test('one face of one level is filled, by an upload that is not awaited', async () => {
    const name = newTexture(GL.TEXTURE_CUBE_MAP, GL.R32F, 2, 2, 2);
    gl.call('glClearTexImage', name, 1, GL.RED, GL.FLOAT, null);
    using resource = GraphicsResource.fromGLImage(device, name, { target: GL.TEXTURE_CUBE_MAP });
    const upload = stream.upload(Float32Array.of(9), {
      into: stream.map(resource, { level: 1, layer: 4 }),
    });
    resource.unmap();
    expect([...readTexture(name, new Float32Array(6), 1)]).toEqual([0, 0, 0, 0, 9, 0]);
    await upload;
    expect(() => stream.map(resource)).toThrow('layer must be a face of the cubemap');
    using texture = new Texture(stream.map(resource, { level: 1, layer: 4 }));
    expect(await sample(stream, code, 'plane', texture, [[0, 0]])).toEqual([9]);
  });

  test.each([1, 2, 3])(
    'the layers of an array texture of %i levels are told apart',
    async (levels) => {
      const name = newTexture(GL.TEXTURE_2D_ARRAY, GL.R32F, levels, 4, 4, 4);
      const [layers, level] = [[0, 1, 2, 3], levels - 1];
      for (const layer of layers) {
        const size = 4 >> level;
        gl.call(
          'glTexSubImage3D',
          GL.TEXTURE_2D_ARRAY,
          level,
          0,
          0,
          layer,
          size,
          size,
          1,
          GL.RED,
          GL.FLOAT,
          new Float32Array(16).fill(layer + 1),
        );
      }
      using resource = GraphicsResource.fromGLImage(device, name, { target: GL.TEXTURE_2D_ARRAY });
      const read = async (how, options, points) => {
        using mapped = stream.map(resource, options);
        using texture = new Texture(mapped);
        return await sample(stream, code, how, texture, points);
      };
      const points = layers.map((layer) => [0, 0, layer, level]);
      expect(await read('planesLod', { levels }, points)).toEqual([1, 2, 3, 4]);
      expect(await read('plane', { level, layer: 2 }, [[0, 0]])).toEqual([3]);
      const whole = await read('planes', { level }, points).catch(({ code }) => code);
      expect(whole).toEqual(levels === 1 ? [1, 2, 3, 4] : 'ERR_NOT_SUPPORTED');
    },
  );

  test('the levels that OpenGL generates are sampled', async () => {
    const name = newTexture(GL.TEXTURE_2D, GL.R32F, 2, 2, 2);
    gl.call(
      'glTextureSubImage2D',
      name,
      0,
      0,
      0,
      2,
      2,
      GL.RED,
      GL.FLOAT,
      Float32Array.of(1, 2, 3, 6),
    );
    gl.call('glGenerateTextureMipmap', name);
    using resource = GraphicsResource.fromGLImage(device, name, { access: 'readOnly' });
    using mipmap = stream.map(resource, { levels: 2 });
    using texture = new Texture(mipmap);
    expect(
      await sample(stream, code, 'lod', texture, [
        [0.75, 0.75, 0],
        [0, 0, 1],
      ]),
    ).toEqual([6, 3]);
    expect([...(await stream.download(mipmap.level(1)))]).toEqual([3]);
  });

  test('a renderbuffer of halves shows what OpenGL has drawn', async () => {
    const name = gl.create('Renderbuffer', GL.RENDERBUFFER);
    gl.call('glRenderbufferStorage', GL.RENDERBUFFER, GL.RGBA16F, 3, 2);
    gl.create('Framebuffer', GL.FRAMEBUFFER);
    gl.call(
      'glFramebufferRenderbuffer',
      GL.FRAMEBUFFER,
      GL.COLOR_ATTACHMENT0,
      GL.RENDERBUFFER,
      name,
    );
    using resource = GraphicsResource.fromGLImage(device, name, { target: GL.RENDERBUFFER });
    gl.call('glClearBufferfv', GL.COLOR, 0, Float32Array.of(0.5, 2, -3, 1));
    expect((await stream.download(stream.map(resource))).get(1, 2)).toEqual([0.5, 2, -3, 1]);
  });

  test('mistakes are explained, and leave the resource usable', () => {
    expect(() => GraphicsResource.fromGLBuffer(device, 999)).toThrow('Is 999 the name of');
    const packed = newTexture(GL.TEXTURE_2D, GL.RGB10_A2, 1, 2, 2);
    expect(() => GraphicsResource.fromGLImage(device, packed)).toThrow('bits a channel');
    using resource = GraphicsResource.fromGLImage(
      device,
      newTexture(GL.TEXTURE_2D, GL.R32F, 1, 2, 2),
    );
    expect(() => stream.map(resource, { level: 1 })).toThrow(
      'level must be one that the image has',
    );
    expect(() => stream.map(resource, { layer: 1 })).toThrow(
      'layer must be one that the image has',
    );
    const image = stream.map(resource);
    expect(() => stream.map(resource)).toThrow('mapped already');
    gl.setCurrent(false);
    const error = thrownBy(() => image.close());
    gl.setCurrent(true);
    expect([error.message, image.closed]).toEqual([
      expect.stringContaining('must be current'),
      false,
    ]);
    image.close();
    expect(stream.map(resource).shape).toEqual([2, 2]);
  });
});
