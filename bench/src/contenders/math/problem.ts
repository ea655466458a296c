// How the suite `math` tells a contender what a case is, as JSON in one argument.
import type { MatmulName } from '@cuda-ts/math';

export type Operation =
  | 'matmul'
  | 'matmulInto'
  | 'matmulTf32'
  | 'matmulInt8'
  | 'linearRelu'
  | 'linearGelu'
  | 'attention'
  | 'fft'
  | 'fftInto'
  | 'fft2'
  | 'rfft'
  | 'irfft'
  | 'solve'
  | 'cholesky'
  | 'eigh'
  | 'qr'
  | 'svd'
  | 'sparse'
  | 'sparseTransposed'
  | 'sparseBuild';

/** What a peer has to do to be as precise as cuda-ts is by default. */
export type Variant = 'linearGeluWide' | 'svdPrecise';

/** A contiguous array, which the kernel `<content>_<dtype>` of native/math/data.cuh fills. */
export interface Input {
  readonly content: 'uniform' | 'spectrum' | 'symmetric' | 'definite' | 'rows' | 'columns';
  readonly dtype: MatmulName | 'int32';
  readonly shape: readonly number[];
}

export interface Problem {
  readonly name: string;
  readonly operation: Operation | Variant;
  /** See cuda-ts/clocks.ts. */
  readonly clock: 'gpu' | 'host' | 'end';
  /** The operation's arguments. A sparse matrix is square, and is its rows, columns and values. */
  readonly inputs: readonly Input[];
}
