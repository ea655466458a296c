// Arrays whose indices do not fit 32 bits. Each has a few values near its end, and zeros elsewhere.
import { ifft, irfft, matmul, rfft } from '@cuda-ts/math';
import { beforeEach, expect, test } from 'vitest';
import { describeWithMath } from '../../../../../test/gpu.js';
import { testStream } from '../../support/numpy.js';

describeWithMath('more than 2^31 elements', () => {
  beforeEach(({ skip }) =>
    skip(testStream().device.memoryInfo().free < 60 * 2 ** 30, 'The GPU is too small'),
  );

  const last = (array) => [...testStream().downloadSync(array.slice(-1, { start: -2 }))];

  test.for([undefined, 'relu', 'gelu'])(
    'in an operand and a product, with the activation %s',
    (activation) => {
      const stream = testStream();
      using a = stream.zeros([2 ** 25 + 8, 64], 'float16');
      stream.fill(a.slice(-1), 0.5);
      using b = stream.empty([64, 64], 'float16');
      stream.fill(b, 2);
      using product = matmul(stream, a, b, { activation, dtype: 'float32' });
      expect([last(product), last(product.slice({ stop: -1 }))]).toEqual([
        [64, 64],
        [0, 0],
      ]);
    },
  );

  test('in a batch of signals', () => {
    const stream = testStream();
    using signals = stream.zeros([2 ** 21 + 1, 1024], 'float32');
    stream.fill(signals.slice(-1, -1), 3);
    using spectra = rfft(stream, signals);
    using back = irfft(stream, spectra);
    expect(last(back)).toEqual([expect.closeTo(0, 5), expect.closeTo(3, 5)]);
    using complex = ifft(stream, signals, { norm: 'forward' });
    expect(stream.downloadSync(complex.slice(-1, 0)).get()).toEqual({
      re: 3,
      im: expect.closeTo(0, 5),
    });
  });
});
