// Never run: `npm run typecheck` holds each line to its static type.
import type { DeviceArray, GraphBuilder, Stream, StridedMemoryView } from '@cuda-ts/core';
import {
  cholesky,
  eigh,
  fft,
  ifft,
  inverseSync,
  irfft,
  type LinAlgError,
  lstsq,
  lu,
  matmul,
  qr,
  rfft,
  solve,
  solveSync,
  solveTriangular,
  SparseMatrix,
  type SparseView,
  svd,
  svdvalsSync,
} from '@cuda-ts/math';
import { expectTypeOf } from 'vitest';

declare const stream: Stream;
declare const builder: GraphBuilder;
declare const signal: AbortSignal;
declare const view: StridedMemoryView<'float32'>;
const halves = stream.zeros([4, 4], 'float16');
const floats = stream.zeros([4, 4], 'float32');
const doubles = stream.zeros([4, 4], 'float64');
const complex = stream.zeros([4, 4], 'complex64');
const wide = stream.zeros([4, 4], 'complex128');
const bytes = stream.zeros([4, 4], 'int8');
const integers = stream.zeros([4, 4], 'int32');

type Floats = DeviceArray<'float32'>;
type Doubles = DeviceArray<'float64'>;
type Complexes = DeviceArray<'complex64'>;
type Integers = DeviceArray<'int32'>;

// Products
expectTypeOf(matmul(stream, floats, view)).toEqualTypeOf<Floats>();
expectTypeOf(matmul(builder, halves, halves)).toEqualTypeOf<DeviceArray<'float16'>>();
expectTypeOf(matmul(stream, halves, halves, { dtype: 'float32' })).toEqualTypeOf<Floats>();
expectTypeOf(matmul(stream, bytes, bytes)).toEqualTypeOf<Integers>();
expectTypeOf(
  matmul(stream, bytes, bytes, { dtype: 'float32', bias: floats }),
).toEqualTypeOf<Floats>();
expectTypeOf(
  matmul(stream, complex, complex, { alpha: { re: 0, im: 1 } }),
).toEqualTypeOf<Complexes>();
expectTypeOf(matmul(stream, floats, floats, { into: view, beta: 1 })).toEqualTypeOf(view);
expectTypeOf(matmul(stream, halves, halves, { into: floats })).toEqualTypeOf<Floats>();
expectTypeOf(matmul(stream, matmul(stream, floats, floats), floats)).toEqualTypeOf<Floats>();
expectTypeOf(matmul.prepare(stream, halves, halves, { into: floats, signal })).toEqualTypeOf<
  Promise<void>
>();
// @ts-expect-error: no dtype is converted
matmul(stream, floats, doubles);
// @ts-expect-error: nor in prepare
void matmul.prepare(stream, floats, doubles);
// @ts-expect-error: int32 is only a result
matmul(stream, integers, integers);
// @ts-expect-error: precision is never lowered
matmul(stream, floats, floats, { dtype: 'float16' });
// @ts-expect-error: into has the result's dtype
matmul(stream, floats, floats, { into: doubles });
// @ts-expect-error: and so has bias
matmul(stream, floats, floats, { bias: halves });
// @ts-expect-error: there is no such activation
matmul(stream, floats, floats, { activation: 'tanh' });
// @ts-expect-error: it is on the host
matmul(stream, new Float32Array(4), floats);
// @ts-expect-error: the stream comes first
matmul(floats, floats);
// @ts-expect-error: the variable's type does not choose the result's
export const widened: Floats = matmul(stream, halves, halves);

// Transforms
expectTypeOf(fft(stream, floats)).toEqualTypeOf<Complexes>();
expectTypeOf(ifft(builder, wide, { axes: [0, 1] })).toEqualTypeOf(wide);
expectTypeOf(rfft(stream, doubles, { norm: 'ortho' })).toEqualTypeOf(wide);
expectTypeOf(irfft(stream, complex, { length: 7 })).toEqualTypeOf<Floats>();
expectTypeOf(irfft(stream, wide)).toEqualTypeOf<Doubles>();
expectTypeOf(irfft(stream, complex, { into: view })).toEqualTypeOf(view);
// @ts-expect-error: the signal is real
rfft(stream, complex);
// @ts-expect-error: in prepare too
void rfft.prepare(stream, complex);
// @ts-expect-error: halves are not transformed
fft(stream, halves);
// @ts-expect-error: the result is complex
fft(stream, floats, { into: floats });
// @ts-expect-error: and of the same precision
fft(stream, doubles, { into: complex });
// @ts-expect-error: axes is a list
fft(stream, floats, { axes: 0 });

// Solvers
expectTypeOf(await solve(stream, floats, view, { signal })).toEqualTypeOf<Floats>();
expectTypeOf(inverseSync(stream, complex)).toEqualTypeOf<Complexes>();
expectTypeOf(await cholesky(stream, doubles, { upper: true })).toEqualTypeOf<Doubles>();
expectTypeOf(await lu(stream, floats)).toEqualTypeOf<{
  permutation: Integers;
  l: Floats;
  u: Floats;
}>();
expectTypeOf(await qr(stream, complex)).toEqualTypeOf<{ q: Complexes; r: Complexes }>();
expectTypeOf(await eigh(stream, complex)).toEqualTypeOf<{
  eigenvalues: Floats;
  eigenvectors: Complexes;
}>();
expectTypeOf(await svd(stream, complex)).toEqualTypeOf<{
  u: Complexes;
  s: Floats;
  vh: Complexes;
}>();
expectTypeOf(svdvalsSync(stream, wide)).toEqualTypeOf<Doubles>();
expectTypeOf(await lstsq(stream, complex, complex)).toEqualTypeOf<{
  x: Complexes;
  rank: Integers;
  singularValues: Floats;
}>();
expectTypeOf<LinAlgError['batchIndex']>().toEqualTypeOf<readonly number[]>();
// @ts-expect-error: a graph cannot wait
void solve(builder, floats, floats);
// @ts-expect-error: no dtype is converted
void solve(stream, floats, doubles);
// @ts-expect-error: halves are not factored
void lu(stream, halves);
// @ts-expect-error: it has to say which triangle
void solveTriangular(stream, floats, floats, {});
// @ts-expect-error: what blocks cannot be aborted
solveSync(stream, floats, floats, { signal });
// @ts-expect-error: an await is missing
matmul(stream, solve(stream, floats, floats), floats);

// Sparse matrices
const indices = new Int32Array(4);
const places = { rows: indices, columns: integers, shape: [4, 4] } as const;
const sparse = await SparseMatrix.fromTriplets(stream, { ...places, values: new Float64Array(4) });
expectTypeOf(sparse).toEqualTypeOf<SparseMatrix<'float64'>>();
expectTypeOf(
  SparseMatrix.fromCsrSync(stream, {
    rowOffsets: indices,
    columns: indices,
    values: complex,
    shape: [3, 4],
  }),
).toEqualTypeOf<SparseMatrix<'complex64'>>();
expectTypeOf(sparse.transpose()).toEqualTypeOf<SparseView<'float64'>>();
expectTypeOf(sparse.toDense(builder)).toEqualTypeOf<Doubles>();
expectTypeOf(matmul(stream, sparse, doubles)).toEqualTypeOf<Doubles>();
expectTypeOf(matmul(stream, doubles, sparse.transpose())).toEqualTypeOf<Doubles>();
// @ts-expect-error: no dtype is converted
matmul(stream, sparse, floats);
// @ts-expect-error: on either side
matmul(stream, floats, sparse);
// @ts-expect-error: only the matrix can be closed
sparse.transpose().close();
// @ts-expect-error: values are floats
void SparseMatrix.fromTriplets(stream, { ...places, values: indices });
// @ts-expect-error: and indices are not
void SparseMatrix.fromTriplets(stream, { ...places, rows: floats, values: floats });
// @ts-expect-error: a solver takes dense matrices
void solve(stream, sparse, doubles);
