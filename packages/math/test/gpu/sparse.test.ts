import { matmul, SparseMatrix } from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { below, oneIn, pick } from '../../../../test/chance.js';
import { rejectionOf } from '../../../../test/support.js';
import { expectOnlyInto, place, someBatch, someExtent } from '../support/layouts.js';
import {
  assertInNumPy,
  describeWithNumPy,
  evaluate,
  expectCases,
  expectSame,
  random,
  testStream,
} from '../support/numpy.js';
import { assertProduct, someOptions } from '../support/products.js';

const dtypes = ['float32', 'float64', 'complex64', 'complex128'];
const indexTypes = ['int32', 'uint32', 'int64', 'uint64'];

/** In any order and with duplicates, each array on the host or on the device. It is checked against SciPy. */
async function someMatrix(dtype, shape, count) {
  const stream = testStream();
  const isCsr = oneIn(3);
  const indices = (limit, wrap = '') =>
    evaluate(pick(indexTypes), `${wrap}(rng.integers(0, max(limit, 1), count))`, { limit, count });
  const [rows, columns, values] = [
    await indices(shape[0], isCsr ? 'np.sort' : ''),
    await indices(shape[1]),
    await random(dtype, [count]),
  ];
  const anywhere = (view) =>
    oneIn(2)
      ? place(stream, view)
      : oneIn(2) || view.dtype.startsWith('complex')
        ? view
        : view.toTypedArray();
  const entries = { columns: anywhere(columns), values: anywhere(values), shape };
  if (isCsr)
    entries.rowOffsets = anywhere(
      await evaluate(rows.dtype, 'np.searchsorted(rows, np.arange(shape[0] + 1))', { rows, shape }),
    );
  else entries.rows = anywhere(rows);
  const matrix = await SparseMatrix[
    `${isCsr ? 'fromCsr' : 'fromTriplets'}${oneIn(4) ? 'Sync' : ''}`
  ](stream, entries);
  const dense = matrix.toDense(stream);
  const check = `
exact = scipy.sparse.coo_array((values, (rows, columns)), shape=shape).tocsr()
assert nnz == exact.nnz, (nnz, exact.nnz)
close(dense, exact.toarray(), 4 * EPSILON[dtype] * (abs(dense) + 1 + len(values) / max(nnz, 1)))`;
  await assertInNumPy(check, { rows, columns, values, shape, dtype, dense, nnz: matrix.nnz });
  return matrix;
}

describeWithNumPy('sparse matrices', () => {
  test.for(dtypes)(
    'of %s multiply as dense ones do, on either side and transposed',
    async (dtype) => {
      const stream = testStream();
      await expectCases(250, async (describe) => {
        const shape = [someExtent(), someExtent()];
        const count = shape.includes(0)
          ? 0
          : pick([0, 1, 2, below(100), below(100), below(3000), below(3000)]);
        describe(shape, count);
        using matrix = await someMatrix(dtype, shape, count);
        const sparse = oneIn(2) ? matrix.transpose() : matrix;
        const isLeft = !oneIn(3);
        const k = sparse.shape[isLeft ? 1 : 0];
        const x = await random(
          dtype,
          oneIn(3) ? [k] : [...someBatch(), ...(isLeft ? [k, someExtent()] : [someExtent(), k])],
        );
        const [input, dense] = [place(stream, x), sparse.toDense(stream)];
        const [a, b] = isLeft ? [dense, x] : [x, dense];
        const { options, before } = await someOptions(a, b);
        describe(sparse, isLeft, input, input.byteOffset, options);
        const result = isLeft
          ? matmul(stream, sparse, input, options)
          : matmul(stream, input, sparse, options);
        await assertProduct(result, a, b, options, before);
        await expectSame([input, x]);
        expectOnlyInto(stream, result, options);
      });
    },
  );

  test('merge millions of triplets, and take very many columns', async () => {
    const stream = testStream();
    using large = await someMatrix('float32', [1500, 1000], 2_000_003);
    const x = place(stream, await random('float32', [1000, 40]), true);
    await assertProduct(matmul(stream, large, x), large.toDense(stream), x, {});
    using small = await someMatrix('float32', [2, 2], 3);
    const wide = place(stream, await random('float32', [2, 1_200_000]), true);
    for (const b of [wide, wide.reshape([-1, 2]).permute([1, 0])]) {
      for (const a of [small, small.transpose()])
        await assertProduct(matmul(stream, a, b), a.toDense(stream), b, {});
    }
  });

  test('sort by all the bits of the largest indices, and take a row that is much longer than the rest', async () => {
    const stream = testStream();
    for (const [shape, rowsOf] of [
      [[300_000, 2 ** 24 + 5], 'rng.integers(0, shape[0], 50_000)'],
      [[1000, 70_000], 'rng.integers(0, 1000, 50_000) * (np.arange(50_000) % 2)'],
      [[40, 70_000], 'rng.integers(0, 40, 50_000)'],
    ]) {
      const rows = await evaluate('int32', rowsOf, { shape });
      const columns = await evaluate('int32', 'rng.integers(0, shape[1], 50_000)', { shape });
      const values = await random('float64', [50_000]);
      using matrix = await SparseMatrix.fromTriplets(stream, { rows, columns, values, shape });
      using x = await stream.upload(Float64Array.from({ length: shape[1] }, (_, i) => i % 1009));
      using y = matmul(stream, matrix, x);
      const check = `
exact = scipy.sparse.coo_array((values, (rows, columns)), shape=shape).tocsr()
assert nnz == exact.nnz
close(y, exact @ (np.arange(shape[1]) % 1009), 1e-8)`;
      await assertInNumPy(check, { rows, columns, values, shape, y, nnz: matrix.nnz });
    }
  });

  test('may write over the vector that they multiply', async () => {
    const stream = testStream();
    using matrix = await someMatrix('float64', [500, 500], 9000);
    const x = await random('float64', [500]);
    const into = place(stream, x, true);
    await assertProduct(
      matmul(stream, matrix, into, { into, beta: 1 }),
      matrix.toDense(stream),
      x,
      { beta: 1 },
      x,
    );
  });

  const valid = {
    columns: Int32Array.of(0, 1, 2),
    values: Float32Array.of(1, 2, 3),
    shape: [2, 3],
  };

  test.for([
    ['rows[1] must be from 0 to 1, but got 2', { rows: Int32Array.of(0, 2, 5) }],
    ['rows[0] must be from 0 to 1, but got -1', { rows: Int32Array.of(-1, 0, 0) }],
    [
      'rows[2] must be from 0 to 1, but got 4294967296n',
      { rows: BigInt64Array.of(0n, 0n, 2n ** 32n) },
    ],
    [
      'columns[2] must be from 0 to 2, but got 4294967295',
      { rows: new Int32Array(3), columns: Uint32Array.of(0, 0, 2 ** 32 - 1) },
    ],
    ['rowOffsets[2] must be from 0 to 3, but got 4', { rowOffsets: Int32Array.of(0, 1, 4) }],
    [
      'rowOffsets[0] must be part of a rise from 0 to the number of values, 3, but got 1',
      { rowOffsets: Int32Array.of(1, 2, 3) },
    ],
    [
      'rowOffsets[2] must be part of a rise from 0 to the number of values, 3, but got 2',
      { rowOffsets: Int32Array.of(0, 1, 2) },
    ],
  ])('refuse an index: %s', async ([message, entries]) => {
    const make = entries.rows ? 'fromTriplets' : 'fromCsr';
    const error = await rejectionOf(SparseMatrix[make](testStream(), { ...valid, ...entries }));
    expect(error.message).toBe(message);
  });
});
