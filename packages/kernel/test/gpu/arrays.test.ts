// Arrays of any layout, indices out of range, and the rest of core working with such a kernel.
import { Device, struct } from '@cuda-ts/core';
import { arrayOf, kernel, kernelSync } from '@cuda-ts/kernel';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';

const one = { grid: 1, block: 1 };
const outside = (message) => ({ name: 'RangeError', code: 'ERR_OUT_OF_BOUNDS', message });
let stream, saxpy, poke;

function setUp() {
  beforeAll(async () => {
    stream = Device.get().createStream();
    saxpy = await kernel(['float32', 'const float32[]', 'float32[]'], function saxpy(gpu, a, x, y) {
      const i = gpu.index;
      if (i < x.length) y[i] += a * x[i];
    });
    poke = await kernel(['float64', 'float32[]'], (gpu, at, target) => void (target[at] = 9), {
      name: 'poke',
    });
  });
}

const upload = (values, dtype = 'float32') => stream.uploadSync(values, { dtype });
const download = async (view) => [...(await stream.download(view))];

describeOnGpu('an array parameter', () => {
  setUp();

  test('takes reversed, stepped, broadcast and empty views', async () => {
    const [x, y] = [upload([1, 2, 3]), upload([10, 0, 20, 0, 30, 0])];
    const config = { grid: 1, block: 32 };
    stream.launch(saxpy, config, 2, x.slice({ step: -1 }), y.slice({ step: 2 }));
    stream.launch(
      saxpy,
      config,
      5,
      x.slice({ start: 1, stop: 2 }).broadcastTo([3]),
      y.slice({ start: 1, step: 2 }),
    );
    stream.launch(saxpy, config, 7, x.slice({ start: 0, stop: 0 }), y);
    expect(await download(y)).toEqual([16, 10, 24, 10, 32, 10]);
  });

  test('has rows, a length and a shape on three axes', async () => {
    const sums = await kernel(['const int16[][][]', 'int32[][]'], (gpu, cube, out) => {
      const [planes, rows] = cube.shape;
      for (let i = 0; i < planes; i++) {
        for (let j = 0; j < rows; j++)
          for (const each of cube[i][j]) out[i][j] += each * cube[i].shape[1];
      }
    });
    const out = stream.zeros([2, 1], 'int32');
    stream.launch(
      sums,
      one,
      upload(
        [
          [
            [1, 2],
            [3, 4],
            [5, 6],
          ],
        ],
        'int16',
      ).permute([2, 0, 1]),
      out,
    );
    expect(await download(out)).toEqual([27, 36]);
  });

  test('of structs has their fields, whatever they are called', async () => {
    const Item = struct(
      { class: 'uint8', 'unit price': 'float64', NULL: 'bfloat16', at: 'float16x2' },
      { packed: true },
    );
    const mark = await kernel([arrayOf(Item), Item], (gpu, items, change) => {
      const item = items[gpu.index];
      item.class += change.class;
      item['unit price'] *= change['unit price'];
      item.NULL = 1 / 3;
      item.at = [change.at[1], item.class];
    });
    const items = stream.empty(2, Item);
    stream.fill(items, { class: 250, 'unit price': 3, NULL: 0, at: [0, 0] });
    stream.launch(mark, { grid: 1, block: 2 }, items, {
      class: 10,
      'unit price': 0.1,
      NULL: 0,
      at: [1, 2],
    });
    expect((await stream.download(items)).get(1)).toEqual({
      class: 4,
      'unit price': 3 * 0.1,
      NULL: 0.333984375,
      at: [2, 4],
    });
  });

  test('can be longer than 2^32', async () => {
    const fill = await kernel(['uint8[]'], (gpu, x) => {
      for (let i = gpu.index; i < x.length; i += gpu.stride) x[i] = i % 251;
    });
    const length = 2 ** 32 + 3;
    using x = stream.empty(length, 'uint8');
    stream.launch(fill, { grid: 4096, block: 256 }, x);
    expect(await download(x.slice({ start: -4 }))).toEqual(
      [4, 3, 2, 1].map((back) => (length - back) % 251),
    );
  });

  test('refuses another dtype or rank before anything runs', () => {
    const x = upload([1]);
    expect(() => stream.launch(saxpy, one, 2, upload([1], 'int32'), x)).toThrow(
      /Parameter x of saxpy.*float32/,
    );
    expect(() => stream.launch(saxpy, one, 2, x, x.reshape([1, 1]))).toThrow(
      /Parameter y of saxpy.*1 axis/,
    );
  });
});

describeOnGpu('an index out of range', () => {
  setUp();

  test.each([-1, 2, 0.5, NaN, Infinity, 2 ** 32, 2 ** 64])(
    'of %s touches nothing, and rejects one wait',
    async (at) => {
      const all = upload([1, 2, 3, 4]);
      stream.launch(poke, one, at, all.slice({ start: 1, stop: 3 }));
      await expect(stream.done()).rejects.toMatchObject(
        outside(`Kernel poke: index ${at} is out of range for target, whose length is 2`),
      );
      stream.launch(poke, one, -0, all);
      expect(await download(all)).toEqual([9, 2, 3, 4]);
    },
  );

  test('rejects a download, while the accesses in range are made', async () => {
    const [x, y] = [upload([1, 2, 3]), upload([10, 20])];
    stream.launch(saxpy, { grid: 1, block: 32 }, 2, x, y);
    await expect(stream.download(y)).rejects.toMatchObject(
      outside('Kernel saxpy: index 2 is out of range for y, whose length is 2'),
    );
    expect(await download(y)).toEqual([12, 24]);
  });

  test('names the axis, even where the address is inside the array', async () => {
    const spill = kernelSync(['int32[][]'], function spill(gpu, m) {
      m[0][2] = 1;
    });
    const m = stream.zeros([2, 2], 'int32');
    stream.launch(spill, one, m);
    expect(() => stream.sync()).toThrow(
      'Kernel spill: index 2 is out of range for axis 1 of m, whose length is 2',
    );
    expect(await download(m)).toEqual([0, 0, 0, 0]);
  });

  test('holds up no barrier, in a million threads', async () => {
    const shift = await kernel(['const int32[]', 'int32[]'], (gpu, x, arrived) => {
      const tile = gpu.shared('int32', 8);
      for (let turn = 0; turn < 3; turn++) {
        tile[gpu.threadIdx.x] = x[gpu.index];
        gpu.syncThreads();
      }
      gpu.atomic.add(arrived, 0, 1);
    });
    const arrived = stream.zeros(1, 'int32');
    stream.launch(shift, { grid: 4096, block: 256 }, stream.zeros(100, 'int32'), arrived);
    await expect(stream.done()).rejects.toMatchObject(
      outside(expect.stringMatching(/ for (x|tile), /)),
    );
    expect(await download(arrived)).toEqual([2 ** 20]);
  });

  test('ends a search that has run off its array', async () => {
    const search = await kernel(['const int32[]', 'int32[]'], (gpu, x, found) => {
      let i = 0;
      while (x[i] < gpu.index) i++;
      gpu.syncThreads();
      found[gpu.index] = i;
    });
    const found = upload([-1, -1, -1], 'int32');
    stream.launch(search, { grid: 1, block: 3 }, upload([0, 1], 'int32'), found);
    await expect(stream.done()).rejects.toMatchObject(
      outside(expect.stringContaining('index 2 is')),
    );
    expect(await download(found)).toEqual([0, 1, -1]);
  });

  test('ends a block whose loop is counted by the thread that keeps failing', async () => {
    const steps = await kernel(['const int32[]', 'int32[]'], (gpu, x, y) => {
      const step = gpu.shared('int32', 1);
      const t = gpu.threadIdx.x;
      while (step[0] < 70_000) {
        y[t] += x[t - 1];
        gpu.syncThreads();
        if (t === 0) step[0]++;
        gpu.syncThreads();
      }
    });
    stream.launch(
      steps,
      { grid: 2, block: 96 },
      stream.zeros(96, 'int32'),
      stream.zeros(96, 'int32'),
    );
    await expect(stream.done()).rejects.toMatchObject(
      outside(expect.stringContaining('index -1 is')),
    );
  });

  test('is reported from a graph, on each launch that has one', async () => {
    const x = upload([1]);
    const graph = stream.capture((builder) => builder.launch(poke, one, 1, x)).instantiate();
    for (let i = 0; i < 2; i++) {
      graph.launch(stream);
      await expect(stream.done()).rejects.toMatchObject({ code: 'ERR_OUT_OF_BOUNDS' });
      await stream.done();
    }
  });

  test('is not looked for with boundsChecks: false', async () => {
    const unchecked = await kernel(['float32[]'], (gpu, x) => void (x[1] = 9), {
      boundsChecks: false,
    });
    const all = upload([1, 2]);
    stream.launch(unchecked, one, all.slice({ start: 0, stop: 1 }));
    expect(await download(all)).toEqual([1, 9]);
  });
});

describeOnGpu('a translated kernel', () => {
  setUp();

  test('is ordered across streams by what it reads and writes', async () => {
    using other = Device.get().createStream();
    const n = 2 ** 22;
    const [x, y] = [stream.zeros(n, 'float32'), stream.zeros(n, 'float32')];
    stream.fill(x, 1);
    const config = { grid: n / 256, block: 256 };
    for (let i = 0; i < 5; i++) {
      other.launch(saxpy, config, 1, x, y);
      stream.launch(saxpy, config, 1, y, x);
    }
    expect(new Set(await stream.download(x))).toEqual(new Set([89]));
  });

  test('reports a bigint that is divided by zero', async () => {
    const divide = await kernel(['int64[]'], (gpu, x) => void (x[0] /= x[1]), { name: 'divide' });
    stream.launch(divide, one, upload([1n, 0n], 'int64'));
    await expect(stream.done()).rejects.toMatchObject({
      code: 'ERR_OUT_OF_RANGE',
      message: 'Kernel divide: a bigint is divided by zero',
    });
  });
});
