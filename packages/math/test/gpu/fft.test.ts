import { StridedMemoryView } from '@cuda-ts/core';
import * as exported from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { below, oneIn, pick, shuffled } from '../../../../test/chance.js';
import { expectOnlyInto, place } from '../support/layouts.js';
import {
  assertInNumPy,
  describeWithNumPy,
  evaluate,
  expectCases,
  expectSame,
  random,
  testStream,
} from '../support/numpy.js';

const math = { ...exported };

const transformed = `getattr(np.fft, name + 'n')(x, lengths, axes, norm)`;

function namesFor(name, x, { axes = [-1], length, norm }) {
  const defaults = axes.map((axis) => x.shape.at(axis));
  const lengths = typeof length === 'number' ? defaults.with(-1, length) : length;
  return { name, x, axes, lengths, norm };
}

function assertTransform(result, name, x, options = {}) {
  const check = `
exact = ${transformed}
close(result, exact, 60 * EPSILON[dtype] * max(abs(exact).max(initial=0), 1e-3))`;
  return assertInNumPy(check, { ...namesFor(name, x, options), result, dtype: x.dtype });
}

function dtypeOf(name, dtype) {
  const isSingle = dtype === 'float32' || dtype === 'complex64';
  return name === 'irfft' ? `float${isSingle ? 32 : 64}` : `complex${isSingle ? 64 : 128}`;
}

const inputsOf = {
  fft: ['complex64', 'complex128', 'float32', 'float64'],
  ifft: ['complex64', 'complex128', 'float32'],
  rfft: ['float32', 'float64'],
  irfft: ['complex64', 'complex128', 'float64'],
};
const names = Object.keys(inputsOf);

describeWithNumPy('FFTs', () => {
  test.for(names)('%s agrees with NumPy, in any layout and with any options', async (name) => {
    const stream = testStream();
    const extent = () => pick([1, 2, 3, 4, 5, 6, 8, 13, 16]);
    await expectCases(200, async (describe) => {
      const shape = Array.from({ length: 1 + below(4) }, extent);
      const axes = shuffled([...shape.keys()]).slice(0, 1 + below(3));
      const options = oneIn(4) ? {} : { axes: axes.map((axis) => axis - below(2) * shape.length) };
      const last = (options.axes ?? [-1]).at(-1);
      if (oneIn(3) || (name === 'irfft' && shape.at(last) === 1))
        options.length = oneIn(2) ? extent() : (options.axes ?? [-1]).map(extent);
      if (oneIn(2)) options.norm = pick(['backward', 'ortho', 'forward']);
      const x = await random(pick(inputsOf[name]), shape);
      const [input, dtype] = [place(stream, x), dtypeOf(name, x.dtype)];
      if (oneIn(2))
        options.into = place(
          stream,
          await evaluate(dtype, `${transformed} * np.nan`, namesFor(name, x, options)),
        );
      describe(input, input.byteOffset, options);
      const result = math[name](stream, input, options);
      expect(result.dtype).toBe(dtype);
      await assertTransform(result, name, x, options);
      await expectSame([input, x]);
      expectOnlyInto(stream, result, options);
    });
  });

  test.for(names)('%s takes long, prime and many signals', async (name) => {
    const stream = testStream();
    const cases = [
      [[3, 4096], [-1]],
      [[2, 10_007], [-1]],
      [[2 ** 20], [0]],
      [[262_147], [0]],
      [[70_001, 6], [-1]],
      [[1000, 37], [0]],
      [
        [3, 200, 131],
        [1, 2],
      ],
      [
        [40, 33, 50],
        [0, 1, 2],
      ],
    ];
    await expectCases(2 * cases.length, async (describe, i) => {
      const [shape, axes] = cases[i >> 1];
      const x = await random(inputsOf[name][i % 2], shape);
      const input = place(stream, x, i % 2 === 0);
      describe(input, axes);
      await assertTransform(math[name](stream, input, { axes }), name, x, { axes });
      await expectSame([input, x]);
    });
  });

  test.for(names)('%s takes an empty batch, and pads an empty signal', async (name) => {
    const stream = testStream();
    const [dtype] = inputsOf[name];
    const none = stream.empty([0, 8], dtype);
    await assertTransform(math[name](stream, none), name, none);
    const padded = math[name](stream, stream.empty([3, 0], dtype), { length: 6 });
    const shape = [3, name === 'rfft' ? 4 : 6];
    await assertInNumPy('close(padded, np.zeros(shape), 0)', { padded, shape });
  });

  test('works in place, and into memory that overlaps its input in another way', async () => {
    const stream = testStream();
    await expectCases(8, async (describe, i) => {
      const x = await random(
        'complex64',
        pick([
          [64, 64],
          [127, 127],
        ]),
      );
      const input = place(stream, x, i < 4 || undefined);
      const options = {
        axes: pick([[0], [1], [0, 1]]),
        into: i % 2 ? input.permute([1, 0]) : input,
      };
      describe(input, options);
      await assertTransform(math.ifft(stream, input, options), 'ifft', x, options);
    });
  });

  test('takes frames that overlap, as a spectrogram has them', async () => {
    const stream = testStream();
    const signal = await random('float32', [40_000]);
    const input = place(stream, signal, true);
    const cases = [
      [256, 64],
      [400, 160],
      [256, 33],
      [255, 1],
      [8192, 100],
      [1009, 7],
    ];
    await expectCases(cases.length, async (describe, i) => {
      const [length, hop] = cases[i];
      const frames = StridedMemoryView.from(input, { shape: [100, length], strides: [hop, 1] });
      describe(frames);
      await assertTransform(math.rfft(stream, frames), 'rfft', frames);
      await expectSame([input, signal]);
    });
  });

  test('irfft undoes rfft for an odd length, if it is told that length', async () => {
    const stream = testStream();
    const x = place(stream, await random('float64', [5, 1001]), true);
    const back = math.irfft(stream, math.rfft(stream, x), { length: 1001 });
    await assertInNumPy('close(back, x, 1e-13)', { back, x });
  });
});
