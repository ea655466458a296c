// What needs threads that really run side by side: barriers, atomics and warp operations.
import { Device } from '@cuda-ts/core';
import { kernel } from '@cuda-ts/kernel';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { runNode } from '../../../../test/support.js';

const count = (length, item = (i) => i) => Array.from({ length }, (_, i) => item(i));

/** Runs a kernel whose last parameter is its output, and gives that as a plain array. */
async function run(compiling, config, ...arrays) {
  using stream = Device.get().createStream();
  const args = await Promise.all(arrays.map((each) => stream.upload(each)));
  stream.launch(await compiling, config, ...args);
  return [...(await stream.download(args.at(-1)))];
}

describeOnGpu('a block', () => {
  test.concurrent('shares an array across a barrier', async () => {
    const reverse = kernel(['int32[]'], (gpu, x) => {
      const tile = gpu.shared('int32', 128);
      const t = gpu.threadIdx.x;
      tile[t] = x[gpu.index];
      gpu.syncThreads();
      x[gpu.index] = tile[127 - t];
    });
    expect(await run(reverse, { grid: 3, block: 128 }, Int32Array.from(count(384)))).toEqual(
      count(384, (i) => i ^ 127),
    );
  });

  test.concurrent('finds its shared and local arrays zeroed, whatever ran before', async () => {
    const dirty = kernel(['float64[]'], (gpu, seen) => {
      const tile = gpu.shared('float16', [3, 1000]);
      for (let turn = 0; turn < 2; turn++) {
        const own = gpu.local('float64', 50);
        const at = gpu.threadIdx.y + turn;
        gpu.atomic.add(seen, 0, own[at] + own[at + 1] + 1);
        own[at + 1] = own[at + 2] = 7;
      }
      for (const row of tile) for (const each of row) if (each !== 0) seen[1] = 1;
      gpu.syncThreads();
      for (const row of tile) for (let i = 0; i < row.length; i++) row[i] = 5;
    });
    expect(await run(dirty, { grid: 3000, block: [2, 3, 2] }, new Float64Array(2))).toEqual([
      72_000, 0,
    ]);
  });

  test.concurrent('has its coordinates on three axes', async () => {
    const where = kernel(
      ['int32[]'],
      ({ threadIdx: t, blockIdx: b, blockDim, gridDim, warp, stride }, out) => {
        if (t.x + t.y + t.z + b.x + b.y + b.z < 4 + 3 + 2 + 1 + 2 + 3) return;
        const sizes = [blockDim.x, blockDim.y, blockDim.z, gridDim.x, gridDim.y, gridDim.z];
        let i = 0;
        for (const each of [...sizes, warp.index, warp.lane, stride]) out[i++] = each;
      },
    );
    expect(await run(where, { grid: [2, 3, 4], block: [5, 4, 3] }, new Int32Array(9))).toEqual([
      5, 4, 3, 2, 3, 4, 1, 27, 10,
    ]);
  });
});

const types = {
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

describeOnGpu('atomic operations', () => {
  test.concurrent.each(Object.keys(types))('on %s lose no update', async (dtype) => {
    const [Type, of] = [types[dtype], dtype.endsWith('int64') ? BigInt : Number];
    const least = dtype.startsWith('u') ? 5 : -500;
    const all = kernel(
      [`const ${dtype}[]`, `${dtype}[]`],
      (gpu, x, out) => {
        const { add, sub, min, max, exchange, compareExchange, load, store } = gpu.atomic;
        const value = x[gpu.index];
        const ofBlock = gpu.shared(gpu.imports.dtype, 1);
        add(ofBlock, 0, value);
        gpu.syncThreads();
        if (gpu.threadIdx.x === 0) add(out, 0, load(ofBlock, 0));
        sub(out, 1, value);
        min(out, 2, value);
        max(out, 3, value);
        add(out, 4, exchange(out, 5, value));
        for (
          let seen = load(out, 6), old = seen;
          (seen = compareExchange(out, 6, old, old + value)) !== old;
        )
          old = seen;
        store(out, 7, x[3]);
      },
      { imports: { dtype } },
    );
    const x = Type.from(count(2048, (i) => of(least + ((i * 37) % 1500))));
    const sum = x.reduce((a, b) => a + b);
    const out = await run(
      all,
      { grid: 8, block: 256 },
      x,
      Type.from([0, 0, 99, 99, 0, 0, 0, 0], of),
    );
    const [total, negated, lowest, highest, passed, last, swapped, stored] = out;
    expect({ total, negated, lowest, highest, exchanged: passed + last, swapped, stored }).toEqual({
      total: sum,
      negated: Type.of(-sum)[0],
      lowest: of(least),
      highest: of(least + 1499),
      exchanged: sum,
      swapped: sum,
      stored: x[3],
    });
  });

  test.concurrent('combine bits, and return what was there', async () => {
    const bits = kernel(['int64[]'], ({ atomic, index }, out) => {
      const bit = 1n << BigInt(index);
      atomic.or(out, 0, bit);
      atomic.and(out, 1, ~bit);
      atomic.xor(out, 2, bit);
      out[4 + Number(atomic.add(out, 3, 1n))] = 1n;
    });
    const out = await run(
      bits,
      { grid: 1, block: 40 },
      BigInt64Array.from(count(44, (i) => (i === 1 || i === 2 ? -1n : 0n))),
    );
    expect(out).toEqual([2n ** 40n - 1n, -(2n ** 40n), -(2n ** 40n), 40n, ...count(40, () => 1n)]);
  });

  test.concurrent('order floats as Math.min and Math.max do', async () => {
    const extremes = kernel(['float32[]'], ({ atomic, index }, out) => {
      atomic.min(out, 0, index === 9 ? -0 : 0);
      atomic.max(out, 1, index === 9 ? 0 : -0);
      atomic.max(out, 2, index === 9 ? NaN : index);
    });
    expect(await run(extremes, { grid: 2, block: 64 }, Float32Array.of(1, -1, 0))).toEqual([
      -0,
      0,
      NaN,
    ]);
  });

  test.concurrent('and a fence let the last block see all results', async () => {
    const last = kernel(['int32[]', 'int32[]'], (gpu, parts, out) => {
      parts[gpu.index] = gpu.index;
      gpu.threadFence();
      if (gpu.atomic.add(out, 0, 1) < parts.length - 1) return;
      for (let i = 0; i < parts.length; i++) out[1] += gpu.atomic.load(parts, i);
    });
    expect(
      await run(last, { grid: 1000, block: 1 }, new Int32Array(1000), new Int32Array(2)),
    ).toEqual([1000, 499_500]);
  });
});

describeOnGpu('a warp', () => {
  test.concurrent('shuffles and votes', async () => {
    const exchange = kernel(['float64[]'], ({ warp, index }, out) => {
      const value = index + 0.5;
      const results = [
        warp.shuffle(value, 3),
        warp.shuffleUp(index, 2),
        warp.shuffleDown(Math.fround(value), 30),
        Number(warp.shuffleXor(BigInt(index) << 70n, 5) >> 70n),
        +warp.shuffleXor(index % 2 === 0, 1),
        warp.ballot(index % 4 === 3),
        +warp.any(index === 40),
        +warp.all(index < 40),
      ];
      warp.sync();
      for (let k = 0; k < 8; k++) out[8 * index + k] = results[k];
    });
    const expected = count(64, (i) => {
      const lane = i % 32;
      return [
        i - lane + 3.5,
        lane < 2 ? i : i - 2,
        (lane < 2 ? i + 30 : i) + 0.5,
        i ^ 5,
        i % 2,
        0x88888888,
        +(i >= 32),
        +(i < 32),
      ];
    });
    expect(await run(exchange, { grid: 1, block: 64 }, new Float64Array(512))).toEqual(
      expected.flat(),
    );
  });

  test.concurrent('reduces under a condition that its lanes agree on', async () => {
    const reduce = kernel(['const int64[]', 'int64[]'], (gpu, x, out) => {
      if (gpu.threadIdx.x < 32) return;
      let sum = x[gpu.index];
      for (let distance = 16; distance > 0; distance >>= 1)
        sum += gpu.warp.shuffleDown(sum, distance);
      if (gpu.warp.lane === 0) out[gpu.warp.index] = sum;
    });
    const x = BigInt64Array.from(count(64, (i) => BigInt(i) << 50n));
    expect(await run(reduce, { grid: 1, block: 64 }, x, new BigInt64Array(2))).toEqual([
      0n,
      1520n << 50n,
    ]);
  });

  test.concurrent('that is not whole is reported', async () => {
    const partial = kernel(['int32[]'], (gpu, out) => void (out[0] = gpu.warp.shuffle(1, 31)));
    await expect(run(partial, { grid: 1, block: 48 }, new Int32Array(1))).rejects.toMatchObject({
      code: 'ERR_OUT_OF_RANGE',
      message: 'Kernel kernel: gpu.warp needs a block whose x is a multiple of 32, but it is 48',
    });
  });
});

describeOnGpu('gpu.log', () => {
  test('prints each type, and its text as it is', () => {
    const script = `
      import { Device } from '@cuda-ts/core';
      import { kernel } from '@cuda-ts/kernel';
      const show = await kernel(['int32', 'float32', 'float64', 'uint64'], (gpu, i, f, d, big) =>
        gpu.log('"%s" é??/', i, f, d, big, i < 0, 'end'));
      const stream = Device.get().createStream();
      stream.launch(show, { grid: 1, block: 1 }, -7, 1.5, 2 ** -20, 2n ** 64n - 1n);
      await stream.done();`;
    expect(runNode(['--input-type=module', '-e', script]).stdout).toBe(
      '"%s" é??/ -7 1.5 9.5367431640625e-07 18446744073709551615 true end',
    );
  });
});
