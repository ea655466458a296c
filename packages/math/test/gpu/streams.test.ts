// What holds for every function that queues work: graphs, several streams, and plans that come and go.
import { clearPlans, fft, ifft, irfft, matmul, rfft, solve, SparseMatrix } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { describeWithMath } from '../../../../test/gpu.js';
import { below, fraction } from '../../../../test/chance.js';
import { expectSame, testStream } from '../support/numpy.js';

const values = (length) => Float32Array.from({ length }, () => fraction() - 0.5);
const size = 2 ** 20;

/** Each takes `size` floats. Between them they have workspaces, copies, second passes and several calls. */
async function everyCall(stream) {
  const indices = () => Int32Array.from({ length: 20_000 }, () => below(1024));
  const triplets = {
    rows: indices(),
    columns: indices(),
    values: values(20_000),
    shape: [1024, 1024],
  };
  const sparse = await SparseMatrix.fromTriplets(stream, triplets);
  const square = (x) => x.reshape([1024, 1024]);
  const heads = (x) => x.reshape([4, 512, 8, 64]).permute([0, 2, 1, 3]);
  const bytes = (x) =>
    x
      .reinterpret('int8')
      .slice({ stop: 999 * 999 })
      .reshape([999, 999]);
  const complex = (x) => x.reinterpret('complex64');
  return [
    (target, x) =>
      matmul(target, square(x), square(x), { bias: square(x).slice(3), activation: 'relu' }),
    (target, x) => matmul(target, x.reshape([8, -1]), x.reshape([-1, 8])),
    (target, x) => matmul(target, square(x).slice({ step: -1 }), square(x), { activation: 'gelu' }),
    (target, x) => matmul(target, heads(x), heads(x).permute([0, 1, 3, 2])),
    (target, x) => matmul(target, bytes(x), bytes(x)),
    (target, x) => matmul(target, sparse, square(x).slice(5)),
    (target, x) => matmul(target, sparse, square(x).slice({}, { stop: 1 }), { bias: x.slice(0) }),
    (target, x) => fft(target, complex(x)),
    (target, x) => ifft(target, complex(x).slice({ stop: 100_003 })),
    (target, x) => rfft(target, x.reshape([16, 256, 256]), { axes: [1] }),
    (target, x) => irfft(target, complex(square(x)), { axes: [0, 1], length: 1001 }),
  ];
}

describeWithMath('products and FFTs', () => {
  test('replay in a graph on the inputs of each run, even when they are planned in the capture and then forgotten', async () => {
    const stream = testStream();
    for (const call of await everyCall(stream)) {
      using x = stream.empty([size], 'float32');
      let result;
      clearPlans();
      using definition = stream.capture((builder) => void (result = call(builder, x)));
      // Two graphs of one definition cannot be made if it allocates.
      using first = definition.instantiate();
      using second = definition.instantiate();
      clearPlans();
      for (const graph of [first, second, first]) {
        await stream.upload(values(size), { into: x });
        graph.launch(stream);
        using expected = call(stream, x);
        await expectSame([result, expected]);
      }
    }
  });

  test('share their plans between streams that run at once', async () => {
    const home = testStream();
    const streams = Array.from({ length: 6 }, () => home.device.createStream());
    const inputs = streams.map(() => home.uploadSync(values(size)));
    for (const call of await everyCall(home)) {
      const expected = inputs.map((x) => call(home, x));
      await home.done();
      const results = [0, 1, 2].flatMap(() => streams.map((stream, i) => call(stream, inputs[i])));
      clearPlans();
      await expectSame(...results.map((result, i) => [result, expected[i % streams.length]]));
      for (const array of [...results, ...expected]) array.close();
    }
  });

  test('give the same after prepare, which leaves into alone', async () => {
    const stream = testStream();
    const x = stream.uploadSync(values(64 * 64)).reshape([64, 64]);
    const sparse = await SparseMatrix.fromCsr(stream, {
      rowOffsets: Int32Array.from({ length: 65 }, (_, i) => i),
      columns: new Int32Array(64),
      values: values(64),
      shape: [64, 64],
    });
    for (const [call, ...args] of [
      [matmul, x, x],
      [matmul, sparse, x],
      [matmul, sparse, x.slice(0)],
      [rfft, x],
      [irfft, x],
    ]) {
      const expected = call(stream, ...args);
      const into = stream.zeros(expected.shape, expected.dtype);
      clearPlans();
      await Promise.all([1, 2].map(() => call.prepare(stream, ...args, { into })));
      await expectSame([into, stream.zeros(into.shape, into.dtype)]);
      await expectSame([call(stream, ...args, { into }), expected]);
    }
  });

  test('run on a stream with manual ordering, as the solvers do', async () => {
    using stream = testStream().device.createStream({ ordering: 'manual' });
    const a = stream.zeros([2048, 2048], 'float32');
    stream.fill(a.flatten().slice({ step: 2049 }), 2);
    const b = stream.zeros([2048], 'float32');
    stream.fill(b, 64);
    const x = await solve(stream, matmul(stream, matmul(stream, a, a), a), b);
    expect(await stream.download(x)).toEqual(new Float32Array(2048).fill(8));
  });
});
