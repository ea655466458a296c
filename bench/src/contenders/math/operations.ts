// The calls that are timed, through the public API with every check on.
import type { DeviceArray, StridedMemoryView } from '@cuda-ts/core';
import {
  cholesky,
  eigh,
  fft,
  irfft,
  matmul,
  qr,
  rfft,
  solve,
  SparseMatrix,
  svd,
  type Triplets,
} from '@cuda-ts/math';
import { stream } from '../cuda-ts/gpu.js';
import type { Operation } from './problem.js';

type Floats = StridedMemoryView<'float32'>;
type Halves = StridedMemoryView<'float16'>;
type Bytes = StridedMemoryView<'int8'>;
type Indices = StridedMemoryView<'int32'>;
type Signal = StridedMemoryView<'complex64'>;
type Sparse = [rows: Indices, columns: Indices, values: Floats, x: Floats];

/** What a call made. Of several arrays, the first is checked. Nothing means the last input. */
export type Made = DeviceArray | DeviceArray[] | SparseMatrix<'float32'> | undefined;

export type Call = () => Made | Promise<Made>;

/** `keep` has something closed along with the inputs. */
type Prepare = (inputs: never, keep: (made: Made) => void) => Call;

function linear(activation: 'relu' | 'gelu'): Prepare {
  return ([x, weights, bias]: [Halves, Halves, Halves]) => {
    const transposed = weights.permute([1, 0]);
    return () => matmul(stream, x, transposed, { bias, activation });
  };
}

function tripletsOf([rows, columns, values, x]: Sparse): Triplets<Floats> {
  const [side = 0] = x.shape;
  return { rows, columns, values, shape: [side, side] };
}

function sparse(isTransposed: boolean): Prepare {
  return (inputs: Sparse, keep) => {
    const matrix = SparseMatrix.fromTripletsSync(stream, tripletsOf(inputs));
    keep(matrix);
    const [a, x] = [isTransposed ? matrix.transpose() : matrix, inputs[3]];
    return () => matmul(stream, a, x);
  };
}

/** Each takes its problem's inputs, and does what is not timed. */
export const operations: Record<Operation, Prepare> = {
  matmul:
    ([a, b]: [Floats, Floats]) =>
    () =>
      matmul(stream, a, b),
  matmulInto:
    ([a, b, into]: [Floats, Floats, Floats]) =>
    () =>
      void matmul(stream, a, b, { into }),
  matmulTf32:
    ([a, b]: [Floats, Floats]) =>
    () =>
      matmul(stream, a, b, { tf32: true }),
  matmulInt8([a, b]: [Bytes, Bytes]) {
    const transposed = b.permute([1, 0]);
    return () => matmul(stream, a, transposed);
  },
  linearRelu: linear('relu'),
  linearGelu: linear('gelu'),
  attention([queries, keys]: [Halves, Halves]) {
    const [a, b] = [queries.permute([0, 2, 1, 3]), keys.permute([0, 2, 3, 1])];
    return () => matmul(stream, a, b);
  },
  fft:
    ([x]: [Signal]) =>
    () =>
      fft(stream, x),
  fftInto:
    ([x, into]: [Signal, Signal]) =>
    () =>
      void fft(stream, x, { into }),
  fft2:
    ([x]: [Signal]) =>
    () =>
      fft(stream, x, { axes: [0, 1] }),
  rfft:
    ([x]: [Floats]) =>
    () =>
      rfft(stream, x),
  irfft:
    ([x]: [Signal]) =>
    () =>
      irfft(stream, x),
  solve:
    ([a, b]: [Floats, Floats]) =>
    () =>
      solve(stream, a, b),
  cholesky:
    ([a]: [Floats]) =>
    () =>
      cholesky(stream, a),
  eigh:
    ([a]: [Floats]) =>
    () =>
      eigh(stream, a).then((made) => [made.eigenvalues, made.eigenvectors]),
  qr:
    ([a]: [Floats]) =>
    () =>
      qr(stream, a).then(({ q, r }) => [r, q]),
  svd:
    ([a]: [Floats]) =>
    () =>
      svd(stream, a).then(({ u, s, vh }) => [s, u, vh]),
  sparse: sparse(false),
  sparseTransposed: sparse(true),
  sparseBuild(inputs: Sparse) {
    const triplets = tripletsOf(inputs);
    return () => SparseMatrix.fromTriplets(stream, triplets);
  },
};
