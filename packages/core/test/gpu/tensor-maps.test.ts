import { Device, StridedMemoryView, TensorMap } from '@cuda-ts/core';
import fc from 'fast-check';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { seeded } from '../../../../test/support.js';
import { tileKernels } from '../texture/kernels.js';
import { one } from './kernels.js';

const range = (length, step = 1) =>
  Array.from({ length: Math.ceil(length / step) }, (_, i) => i * step);

/** Each element is its own position, from `first`, so that a 0 is from outside. */
function numbered(shape, Type = Int32Array, first = 1) {
  const length = shape.reduce((a, b) => a * b);
  return StridedMemoryView.from(
    Type.from({ length }, (_, i) => first + i),
    { shape },
  );
}

function tileOf(view, corner, box, steps = box.map(() => 1), outside = 0) {
  const indices = box.reduce(
    (heads, extent, axis) =>
      heads.flatMap((head) => range(extent, steps[axis]).map((i) => [...head, corner[axis] + i])),
    [[]],
  );
  const isInside = (index) => index.every((i, axis) => i >= 0 && i < view.shape[axis]);
  return indices.map((index) => (isInside(index) ? view.get(...index) : outside));
}

describeOnGpu('tensor maps', () => {
  let stream, code;
  beforeAll(async () => {
    stream = Device.get().createStream();
    const { arch, properties } = stream.device;
    if (properties.computeCapabilityMajor >= 9) code = await tileKernels(arch).compile();
  });
  beforeEach(({ skip }) => skip(!code, 'The GPU is older than sm_90'));

  /** All of the kernel's shared memory. */
  async function loadRoom(map, corner, kernel = `load${corner.length}`, argument = map) {
    using at = stream.uploadSync(Int32Array.from(corner));
    using out = stream.allocate(4096);
    stream.fill(out, 0xdd);
    stream.launch(code.getKernel(kernel), one, at, argument, map.tileByteLength, out);
    return (await stream.download(out)).buffer;
  }

  async function load(map, corner, Type = Int32Array) {
    const [room, bytes] = [await loadRoom(map, corner), map.tileByteLength];
    expect(new Set(new Uint8Array(room, bytes))).toEqual(new Set([0xee]));
    return [...new Type(room.slice(0, bytes))];
  }

  test('a graph keeps the address that a map had, until it is given the map again', async () => {
    const [first, second] = [1, 101].map((from) =>
      stream.uploadSync(numbered([4], Int32Array, from)),
    );
    const map = new TensorMap(first, { box: [4] });
    using at = stream.zeros(1, 'int32');
    using out = stream.empty(1024, 'int32');
    const args = [at, map, map.tileByteLength, out];
    using definition = stream.capture((c) => c.launch(code.getKernel('load1'), one, ...args));
    using graph = definition.instantiate();
    const tile = () => {
      graph.launch(stream);
      return [...stream.downloadSync(out.slice({ stop: 4 }))];
    };
    map.replaceAddress(second);
    first.close();
    expect(tile()).toEqual([1, 2, 3, 4]);
    graph.setArguments(definition.nodes[0], ...args);
    second.close();
    expect(tile()).toEqual([101, 102, 103, 104]);
  });

  test('tiles of any rank, place and step agree with a model', async () => {
    const axis = fc.record({
      extent: fc.integer({ min: 1, max: 5 }),
      box: fc.integer({ min: 1, max: 3 }),
      step: fc.integer({ min: 1, max: 3 }),
      corner: fc.integer({ min: -1, max: 3 }),
    });
    const l2 = fc.constantFrom('none', '64B', '128B', '256B');
    const loads = fc.asyncProperty(
      fc.array(axis, { maxLength: 4 }),
      axis,
      l2,
      async (outer, last, l2Promotion) => {
        const axes = [
          ...outer,
          { extent: 4 * last.extent, box: 4 * last.box, step: 1, corner: 4 * last.corner },
        ];
        const [shape, box, steps, corner] = ['extent', 'box', 'step', 'corner'].map((key) =>
          axes.map((each) => each[key]),
        );
        const host = numbered(shape);
        using view = await stream.upload(host);
        const map = new TensorMap(view, { box, elementStrides: steps, l2Promotion });
        expect(await load(map, corner)).toEqual(tileOf(host, corner, box, steps));
      },
    );
    await fc.assert(loads, { ...seeded, numRuns: 150, endOnFailure: true });
  });

  test.each([
    ['a window', (view) => view.slice({ start: 1 }, { step: 2 }, { start: 4, stop: 10 })],
    ['swapped axes', (view) => view.permute([1, 0, 2])],
    ['a broadcast', (view) => view.slice(2, 1).broadcastTo([3, 3, 16])],
  ])('a tile of %s ends where the view does', async (_, carve) => {
    const host = numbered([4, 5, 16]);
    using whole = await stream.upload(host);
    const map = new TensorMap(carve(whole), { box: [2, 3, 8] });
    expect(await load(map, [1, 1, 0])).toEqual(tileOf(carve(host), [1, 1, 0], map.box));
  });

  test.each([Uint8Array, Int8Array, Int16Array, Float32Array, Float64Array])(
    '%o is moved as it is',
    async (Type) => {
      const host = numbered([4, 32], Type, -64);
      using view = await stream.upload(host);
      const map = new TensorMap(view, { box: [2, 16] });
      expect(await load(map, [1, 16], Type)).toEqual(tileOf(host, [1, 16], map.box));
    },
  );

  test.each([
    [32, 32],
    [64, 64],
    [128, 128],
    [128, 32],
  ])('a swizzle of %i bytes shuffles rows of %i', async (span, rowBytes) => {
    const host = numbered([16, 32]);
    using view = await stream.upload(host);
    const map = new TensorMap(view, { box: [16, rowBytes / 4], swizzle: `${span}B` });
    const room = new Int32Array(await loadRoom(map, [0, 0]));
    const place = (offset) => offset ^ (((offset >> 7) % (span / 16)) << 4);
    const found = range(16).flatMap((y) =>
      range(rowBytes, 4).map((x) => room[place(y * span + x) / 4]),
    );
    expect(found).toEqual(tileOf(host, [0, 0], map.box));
  });

  test.each([Float32Array, Float64Array])('outside a view of %o there can be NaN', async (Type) => {
    const host = numbered([2, 4], Type);
    using view = await stream.upload(host);
    const map = new TensorMap(view, { box: [3, 8], outOfBounds: 'nan' });
    expect(await load(map, [-1, 0], Type)).toEqual(tileOf(host, [-1, 0], map.box, undefined, NaN));
  });

  test('tfloat32 rounds as it loads', async () => {
    using view = await stream.upload(
      Float32Array.of(1 + 2 ** -10, 1 + 2 ** -12, 1 + 3 * 2 ** -12, 3),
    );
    const map = new TensorMap(view, { box: [4], dataType: 'tfloat32' });
    expect(await load(map, [0], Float32Array)).toEqual([1 + 2 ** -10, 1, 1 + 2 ** -10, 3]);
  });

  test.each([
    [
      [3, 4, 8, 4],
      [2, 1, 4],
      [1, 3, 6],
    ],
    [
      [3, 4, 5, 8, 4],
      [2, 1, 3, 4],
      [1, 3, 3, 6],
    ],
    [
      [2, 3, 3, 5, 8, 4],
      [2, 1, 2, 2, 4],
      [0, 1, 2, 1, 2],
    ],
  ])('an interleaved %j is loaded in whole groups', async (shape, box, corner) => {
    const host = numbered(shape);
    using view = await stream.upload(host);
    const map = new TensorMap(view, { box, interleave: '16B' });
    expect(await load(map, corner)).toEqual(tileOf(host, [...corner, 0], [...box, 4]));
  });

  test('an interleaved map can step along its last axis', async () => {
    const host = numbered([1, 2, 8, 4]);
    using view = await stream.upload(host);
    const map = new TensorMap(view, {
      box: [1, 1, 8],
      elementStrides: [1, 1, 3],
      interleave: '16B',
    });
    expect(await load(map, [0, 1, 0])).toEqual(
      tileOf(host, [0, 1, 0, 0], [1, 1, 8, 4], [1, 1, 3, 1]),
    );
  });

  test('groups of 32 bytes are swizzled too', async () => {
    const host = numbered([2, 3, 8, 8]);
    using view = await stream.upload(host);
    const map = new TensorMap(view, { box: [2, 1, 8], interleave: '32B', swizzle: '32B' });
    const tile = await load(map, [0, 2, 0]);
    const unswizzled = tile.map((_, i) => tile[i ^ (((i >> 5) & 1) << 2)]);
    expect(unswizzled).toEqual(tileOf(host, [0, 2, 0, 0], [2, 1, 8, 8]));
  });

  test('a store is clipped to the view', async () => {
    using whole = stream.zeros([3, 8], 'int32');
    const map = new TensorMap(whole.slice({ stop: 2 }), { box: [2, 8] });
    stream.launch(code.getKernel('store'), one, map, 4, 1);
    expect([...(await stream.download(whole))]).toEqual([
      ...Array(12).fill(0),
      1,
      2,
      3,
      4,
      ...Array(8).fill(0),
    ]);
  });

  test('a queued launch keeps the old address, and the next has the new', async () => {
    const first = await stream.upload(numbered([4]));
    using second = await stream.upload(numbered([4], Int32Array, 11));
    const map = new TensorMap(first, { box: [4] });
    const before = load(map, [0]);
    map.replaceAddress(second);
    first.close();
    expect([await before, await load(map, [0])]).toEqual([
      [1, 2, 3, 4],
      [11, 12, 13, 14],
    ]);
  });

  test('a map follows memory that sharing has moved', async () => {
    using view = await stream.upload(numbered([4]));
    const [map, { address }] = [new TensorMap(view, { box: [4] }), view];
    await stream.share(view);
    stream.fill(view, 9);
    expect(view.address).not.toBe(address);
    expect(await load(map, [0])).toEqual([9, 9, 9, 9]);
  });

  test('its bytes work from device memory', async () => {
    using view = await stream.upload(numbered([2, 4]));
    const map = new TensorMap(view, { box: [1, 4] });
    using stored = await stream.upload(map.toBytes());
    const room = await loadRoom(map, [1, 0], 'loadFrom', stored.buffer);
    expect([...new Int32Array(room, 0, 4)]).toEqual([5, 6, 7, 8]);
  });

  test('the driver refuses nothing that our checks let through', () => {
    using memory = stream.allocate(2 ** 24);
    const often = (usual, ...rare) =>
      fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, fc.constantFrom(...rare));
    const axis = fc.record({
      extent: often(8, 1, 2, 4, 16, 33),
      padding: often(0, 1, 4, 8),
      box: often(1, 3, 8, 16, 100, 256),
      step: often(1, 2, 3, 8),
    });
    const cases = fc.record({
      axes: fc.array(axis, { minLength: 1, maxLength: 6 }),
      width: fc.constantFrom(2, 4, 8, 16, 32, 256),
      dtype: fc.constantFrom(
        'uint8',
        'float16',
        'bfloat16',
        'int32',
        'float32',
        'int64',
        'float64',
      ),
      offset: often(0, 4, 8, 16),
      interleave: often('none', '16B', '32B'),
      swizzle: often('none', '32B', '64B', '128B'),
      outOfBounds: often('zero', 'nan'),
    });
    const codes = new Map();
    for (const { axes, width, dtype, offset, ...modes } of fc.sample(cases, {
      ...seeded,
      numRuns: 5000,
    })) {
      const tiled = modes.interleave === 'none' ? axes : axes.slice(1);
      const strides = axes.map((_, i) =>
        axes.slice(i + 1).reduce((all, { extent, padding }) => all * (extent + padding), 1),
      );
      let outcome = 'made';
      try {
        const view = StridedMemoryView.from(memory, {
          shape: axes.map(({ extent }) => extent),
          strides,
          offset,
          dtype,
        });
        const box = [...tiled.slice(1).map((each) => each.box), width];
        new TensorMap(view, { ...modes, box, elementStrides: tiled.map(({ step }) => step) });
      } catch (error) {
        outcome = error.code;
      }
      codes.set(outcome, (codes.get(outcome) ?? 0) + 1);
    }
    expect([...codes.keys()].filter((outcome) => !outcome.startsWith('ERR_'))).toEqual(['made']);
    expect(codes.get('made')).toBeGreaterThan(300);
  });
});
