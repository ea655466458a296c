import { StridedMemoryView } from '@cuda-ts/core';
import { matmul } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { below, oneIn } from '../../../../test/chance.js';
import { expectOnlyInto, narrowed, place, someBatch, someExtent } from '../support/layouts.js';
import {
  assertInNumPy,
  bytesOf,
  describeWithNumPy,
  evaluate,
  expectCases,
  expectSame,
  random,
  testStream,
} from '../support/numpy.js';
import { assertProduct, someOptions } from '../support/products.js';

const dtypes = ['float16', 'bfloat16', 'float32', 'float64', 'complex64', 'complex128', 'int8'];

describeWithNumPy('matmul', () => {
  test.for(dtypes)(
    'agrees with NumPy for %s, in any layout and with any options',
    async (dtype) => {
      const stream = testStream();
      await expectCases(400, async (describe) => {
        const [batch, k] = [someBatch(), someExtent()];
        let [m, n] = [someExtent(), someExtent()];
        // Beyond what our own kernel takes.
        const enough = (other) => Math.ceil(2 ** 15 / Math.max(k * other, 8)) + 1 + below(4);
        if (oneIn(3)) m = enough(n);
        else if (oneIn(2)) n = enough(m);
        const a = await random(dtype, oneIn(7) ? [k] : [...narrowed(batch), m, k]);
        const b = await random(dtype, oneIn(7) ? [k] : [...narrowed(batch), k, n]);
        const [left, right] = [place(stream, a), place(stream, b)];
        const { options, before } = await someOptions(a, b);
        describe(left, left.byteOffset, right, right.byteOffset, options);
        const result = matmul(stream, left, right, options);
        await assertProduct(result, a, b, options, before);
        await expectSame([left, a], [right, b]);
        expectOnlyInto(stream, result, options);
      });
    },
  );

  test.for(dtypes)('multiplies large, long and many matrices of %s', async (dtype) => {
    const stream = testStream();
    const shapes = [
      [
        [512, 384],
        [384, 640],
      ],
      [
        [257, 1001],
        [1001, 515],
      ],
      [
        [8, 100_000],
        [100_000, 8],
      ],
      [[100_000], [100_000]],
      [[3000, 300], [300]],
      [
        [70_001, 2, 5],
        [70_001, 5, 2],
      ],
      [
        [70_001, 4, 4],
        [4, 4],
      ],
      [
        [40, 1, 4, 8],
        [1, 50, 8, 4],
      ],
      [
        [6, 7, 8, 3, 4],
        [6, 1, 8, 4, 3],
      ],
    ];
    await expectCases(2 * shapes.length, async (describe, i) => {
      const [a, b] = [
        await random(dtype, shapes[i >> 1][0]),
        await random(dtype, shapes[i >> 1][1]),
      ];
      const [left, right] = [a, b].map((each) => place(stream, each, i % 2 === 0));
      const { options, before } = i % 2 === 0 ? { options: {} } : await someOptions(a, b);
      describe(left, right, options);
      await assertProduct(matmul(stream, left, right, options), a, b, options, before);
    });
  });

  test('multiplies a large matrix and a vector, on either side', async () => {
    const stream = testStream();
    const matrix = place(stream, await random('float32', [1025, 1032]), true).slice(
      {},
      { stop: 1028 },
    );
    const vector = place(stream, await random('float32', [1028]), true);
    await expectCases(8, async (describe, i) => {
      const [a, b] = i % 2 === 0 ? [matrix, vector] : [vector.unsqueeze(0), matrix.permute([1, 0])];
      const { options, before } = await someOptions(a, b);
      describe(a, b, options);
      const result = matmul(stream, a, b, options);
      await assertProduct(result, a, b, options, before);
      expectOnlyInto(stream, result, options);
    });
  });

  test.for(dtypes.slice(0, 4))(
    'fuses a bias and each activation into a layer of %s',
    async (dtype) => {
      const stream = testStream();
      const [x, w] = [await random(dtype, [4, 128, 256]), await random(dtype, [256, 512])];
      const bias = place(stream, await random(dtype, [512]), true);
      await expectCases(4, async (describe, i) => {
        const options = {
          bias,
          alpha: 1 / 16,
          activation: [undefined, 'relu', 'gelu', 'gelu-tanh'][i],
        };
        describe(options);
        await assertProduct(
          matmul(stream, place(stream, x, true), place(stream, w, true), options),
          x,
          w,
          options,
        );
      });
    },
  );

  test.for(dtypes.slice(0, 4))('lets a NaN of %s through each activation', async (dtype) => {
    const stream = testStream();
    const a = await evaluate(dtype, 'np.where(np.eye(64)[0][:, None], np.nan, random((64, 64)))');
    const b = await random(dtype, [64, 64]);
    await expectCases(3, async (describe, i) => {
      const options = { activation: ['relu', 'gelu', 'gelu-tanh'][i] };
      describe(options);
      await assertProduct(
        matmul(stream, place(stream, a, true), place(stream, b, true), options),
        a,
        b,
        options,
      );
    });
  });

  test('may write over its operands and its bias', async () => {
    const stream = testStream();
    await expectCases(4, async (describe, i) => {
      const [a, b] = [await random('float32', [300, 300]), await random('float32', [300, 300])];
      const [left, right] = [place(stream, a, true), place(stream, b, true)];
      const other = stream.copy(left);
      const into = [left, right, left.permute([1, 0]), other][i];
      const options = { into, beta: 2, ...(i === 3 && { bias: other.slice(7) }) };
      const [before, bias] = [stream.copy(into), options.bias && stream.copy(options.bias)];
      describe(i);
      await assertProduct(matmul(stream, left, right, options), a, b, { ...options, bias }, before);
    });
  });

  test('reads no operand if alpha is 0, whatever its size and options', async () => {
    const stream = testStream();
    for (const [side, activation] of [[4], [64], [64, 'gelu']]) {
      const a = stream.empty([side, side], 'float32');
      stream.fill(a, NaN);
      const product = await stream.download(matmul(stream, a, a, { alpha: 0, activation }));
      expect(product).toEqual(new Float32Array(side * side));
    }
  });

  test('takes windows that overlap, and rows that are broadcast', async () => {
    const stream = testStream();
    const signal = place(stream, await random('float32', [1000]), true);
    const windows = StridedMemoryView.from(signal, { shape: [99, 16], strides: [10, 1] });
    const b = signal.slice({ stop: 50 }).broadcastTo([16, 50]);
    await assertProduct(matmul(stream, windows, b), windows, b, {});
  });

  test('keeps all of float32 unless tf32 is asked for', async () => {
    const stream = testStream();
    const a = place(stream, await evaluate('float32', 'np.eye(512) * (1 + 2**-20)'), true);
    const b = place(stream, await evaluate('float32', 'np.ones((512, 512))'), true);
    const first = (options) => stream.downloadSync(matmul(stream, a, b, options))[0];
    expect(first({})).toBe(1 + 2 ** -20);
    // Older GPUs have no TF32.
    expect(first({ tf32: true })).toBe(stream.device.arch === 'sm_75' ? 1 + 2 ** -20 : 1);
  });

  test.for(['float16', 'bfloat16'])('never rounds a partial sum to %s', async (dtype) => {
    const stream = testStream();
    // A long sum is split. Its first half is too large for the dtype to hold exactly, or at all.
    const k = 2 ** 18;
    const a = await evaluate(dtype, 'np.ones((8, k))', { k });
    const b = await evaluate(
      dtype,
      'np.repeat([64, -64], k // 2)[:, None] * (np.arange(k) != 5)[:, None] * np.ones(8)',
      { k },
    );
    const product = matmul(stream, place(stream, a, true), place(stream, b, true));
    await assertInNumPy('close(product, np.full((8, 8), -64), 0)', { product });
  });

  test('sums the most int8 terms that it allows exactly', async () => {
    const stream = testStream();
    const a = stream.empty([2 ** 17 - 1], 'int8');
    stream.fill(a, -128);
    expect(await stream.download(matmul(stream, a, a))).toEqual(Int32Array.of(2 ** 31 - 2 ** 14));
  });

  test('gives the same bits on every run', async () => {
    const stream = testStream();
    const a = place(stream, await random('float32', [16, 200_000]), true);
    const runs = Array.from({ length: 10 }, () => matmul(stream, a, a.permute([1, 0])));
    for (const run of runs) expect(await bytesOf(run)).toEqual(await bytesOf(runs[0]));
  });
});
